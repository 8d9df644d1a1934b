"""The reading behind the screen: the current entry first, then the rest, then `scan`."""

import time
from collections.abc import Callable, Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch.triage import scan
from retrofit_watch.triage.service import Pause, Triage
from retrofit_watch_tui.external import surroundings
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.workers.jobs import Jobs

NEWS_SECONDS = 0.2


class Reader:
    def __init__(
        self, triage: Triage, old_files: str, jobs: Jobs, on_news: Callable[[], object]
    ) -> None:
        """`old_files` is the folder in which the TUI kept its files of format 1."""
        self.found: list[Entry] = []  # by `scan`, and not yet queued
        self.left_behind: list[str] = []  # the old files that could not be merged, and why
        self._triage, self._old_files, self._jobs, self._on_news = triage, old_files, jobs, on_news
        self._swept: set[str] = set()
        self._focused = ""
        self.has_started = self._has_scanned = False

    def focus(
        self, entry: Entry, receive: Callable[[Surroundings], object], again: bool = False
    ) -> None:
        """Read this entry in full, ahead of the others, and then what lies around it."""
        if entry.id == self._focused and not again:
            return
        self._focused = entry.id

        def read(pause: Pause) -> Iterator[Surroundings | None]:
            pause()
            before = self._triage.board
            board = self._triage.update([entry], pause, words=True)
            if board is not before:
                yield None
            yield surroundings.gather(entry, board.case_for(entry).evidence, pause)

        self._jobs.stream("focus", read, lambda found: receive(found) if found else self._on_news())

    def sweep(self) -> None:
        """Take in what has changed, and read every entry that is new."""
        if not self._jobs.is_running("sweep"):
            self._jobs.stream("sweep", self._sweep, lambda _: self._on_news(), then=self._swept_all)

    def _sweep(self, pause: Pause) -> Iterator[None]:
        triage = self._triage
        if not self.has_started:
            self.has_started = True
            self.left_behind = triage.migrate(self._old_files)
        board = triage.refresh()
        yield
        while unread := [
            entry
            for entry in board.listing.entries
            if entry.id not in self._swept or not board.was_looked_for(entry)
        ]:
            self._swept.update(entry.id for entry in unread)
            yield from self._in_batches(triage.updating(unread, pause))
            narrated = [
                case.entry for case in triage.board.pending.values() if case.is_short_of_words
            ]
            yield from self._in_batches(triage.updating(narrated, pause, words=True))
            board = triage.board

    def _in_batches(self, steps: Iterator[None]) -> Iterator[None]:
        """A big board takes long to build, so it is built less often."""
        due = time.monotonic() + NEWS_SECONDS
        for _ in steps:
            if (started := time.monotonic()) > due:
                self._triage.refresh()
                due = time.monotonic() + NEWS_SECONDS + 4 * (time.monotonic() - started)
                yield
        self._triage.refresh()
        yield

    def _swept_all(self) -> None:
        triage = self._triage
        if self._has_scanned or not triage.board.data_dirs:
            return
        self._has_scanned = True

        def look(pause: Pause) -> list[Entry]:
            triage.prune()
            scanner = triage.scan(pause=pause)
            for _ in scanner:
                pause()
            return scan.unseen(scanner.found, triage.board.data_dirs)

        def receive(found: list[Entry]) -> None:
            self.found = found
            self._on_news()

        self._jobs.run("scan", look, receive)
