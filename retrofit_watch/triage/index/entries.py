"""This process's copy of the queue, kept in step with its files."""

from __future__ import annotations

from retrofit_watch import queue
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, paths


class QueueEntries:
    """Its lists and maps are replaced, never changed, so that a board can keep them."""

    def __init__(self, named_dirs: list[str] | None, reader: queue.QueueReader) -> None:
        self.data_dirs: list[str] = []
        self.listing = queue.QueueListing()
        self.by_session: dict[str, list[Entry]] = {}  # the pending ones first
        self.live_retros: list[metrics.RetroMetric] = []
        self.unchecked: set[Entry] = set()  # new, and yet to be compared with the decisions
        self._named_dirs, self._reader = named_dirs, reader
        self._stamps: object = None

    @property
    def has_news(self) -> bool:
        return queue.stamps(self._named_dirs) != self._stamps

    def catch_up(self, force: bool = False) -> None:
        stamps = queue.stamps(self._named_dirs)
        if force or stamps != self._stamps:
            self.data_dirs = paths.data_dirs(self._named_dirs)
            before, self.listing = self.listing, self._reader.read(self.data_dirs)
            self._regroup(*self.listing.changes_since(before))
            try:
                self.live_retros = metrics.read(self.data_dirs)
            except OSError as error:
                self.listing.skipped.append(disk.explain(error))
            self._stamps = stamps

    def _regroup(self, new: set[Entry], gone: set[Entry]) -> None:
        """Only the sessions whose entries have changed: most of a long history never does."""
        changed = {
            session: [each for each in self.by_session.get(session, ()) if each not in gone]
            for session in {each.session for each in (*new, *gone)}
        }
        for entry in new:
            changed[entry.session].append(entry)
        for own in changed.values():
            if len(own) > 1:
                own.sort(key=lambda each: (bool(each.done_ts), each.ts, each.id))
        self.by_session = {**self.by_session, **changed}
        self.unchecked = (self.unchecked - gone) | new
