"""The reading that goes on behind the screen: the current entry, then the rest, then `scan`."""

from collections.abc import Callable, Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui import context, offer
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.jobs import Jobs
from retrofit_watch_tui.library import Batch, Library
from retrofit_watch_tui.pace import Pause


class Background:
    def __init__(self, board: Board, jobs: Jobs, on_news: Callable[[], object]) -> None:
        self.library = Library(board.store, board.decisions)
        self.found: list[Entry] = []  # by `scan`, and not yet queued
        self._board, self._jobs, self._on_news = board, jobs, on_news
        self._focused: Item | None = None
        self._has_scanned = False

    def focus(
        self, item: Item, on_context: Callable[[context.Context], object], again: bool = False
    ) -> None:
        """Read this entry ahead of the others, and then what lies around it."""
        if item is self._focused and not again:
            return
        self._focused = item

        def read(pause: Pause) -> Iterator[Batch | context.Context]:
            pause()
            findings = item.findings
            if findings is None or findings.abridged or findings.trouble:
                findings = self.library.examine(item.entry, pause)
                yield [(item, findings)]
            yield context.gather(item.entry, findings.evidence, pause)

        def receive(result: Batch | context.Context) -> None:
            if isinstance(result, context.Context):
                on_context(result)
            else:
                self._learn(result)

        self._jobs.stream("focus", read, receive)

    def sweep(self) -> None:
        """Read every pending entry that is still unread, newest first."""
        unread = [item for item in self._board.pending.values() if item.findings is None]
        if not unread:
            self._scan_once()
        elif not self._jobs.is_running("sweep"):

            def read(pause: Pause) -> Iterator[Batch]:
                return self.library.sweep(sorted(unread, key=lambda item: -item.entry.ts), pause)

            # Entries may arrive meanwhile, so it looks again when it ends.
            self._jobs.stream("sweep", read, self._learn, then=self.sweep)

    def _learn(self, batch: Batch) -> None:
        self._board.learn(batch)
        self._on_news()

    def _scan_once(self) -> None:
        board = self._board
        if self._has_scanned or not board.data_dirs:
            return
        self._has_scanned = True
        entries = [item.entry for item in (*board.pending.values(), *board.finished.values())]

        def scan(pause: Pause) -> list[Entry]:
            if not board.unreadable:
                self.library.shelf.prune(entries, board.data_dirs, board.clock())
            return offer.find(board.store, board.data_dirs, board.clock(), pause)

        def receive(found: list[Entry]) -> None:
            self.found = found
            self._on_news()

        self._jobs.run("scan", scan, receive)
