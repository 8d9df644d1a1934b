"""Keeps this process's copy of the queue in step with the queue's files."""

from __future__ import annotations

from retrofit_watch import queue
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, paths


class QueueEntries:
    """This process's copy of the queue.

    Its lists and maps are replaced, never changed, so that a board can keep them.
    """

    def __init__(self, named_dirs: list[str] | None, reader: queue.QueueReader) -> None:
        self.data_dirs: list[str] = []
        self.listing = queue.QueueListing()
        self.by_session: dict[str, list[Entry]] = {}  # each session's entries, the pending first
        self.live_retros: list[metrics.RetroMetric] = []
        self.unchecked: set[Entry] = set()  # new entries, not yet compared with the decisions
        self._named_dirs = named_dirs
        self._reader = reader
        self._stamps: object = None

    @property
    def has_news(self) -> bool:
        """Whether the queue's files have changed since they were last read."""
        return queue.stamps(self._named_dirs) != self._stamps

    def catch_up(self, force: bool = False) -> None:
        """Read the queue again if its files have changed, or in any case with `force`."""
        stamps = queue.stamps(self._named_dirs)
        if force or stamps != self._stamps:
            self.data_dirs = paths.data_dirs(self._named_dirs)
            previous = self.listing
            self.listing = self._reader.read(self.data_dirs)
            self._regroup(*self.listing.changes_since(previous))
            try:
                self.live_retros = metrics.read(self.data_dirs)
            except OSError as error:
                self.listing.skipped.append(disk.explain(error))
            self._stamps = stamps

    def _regroup(self, new: set[Entry], gone: set[Entry]) -> None:
        """Update `by_session` and `unchecked` for the entries that have come and gone."""
        # Only the changed sessions are rebuilt, as most of a long history never changes.
        changed: dict[str, list[Entry]] = {}
        for session in {entry.session for entry in (*new, *gone)}:
            previous = self.by_session.get(session, ())
            changed[session] = [entry for entry in previous if entry not in gone]
        for entry in new:
            changed[entry.session].append(entry)
        for entries in changed.values():
            if len(entries) > 1:
                entries.sort(key=lambda entry: (bool(entry.done_ts), entry.ts, entry.id))
        self.by_session = {**self.by_session, **changed}
        self.unchecked = (self.unchecked - gone) | new
