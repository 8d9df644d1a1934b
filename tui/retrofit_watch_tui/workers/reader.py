"""The reading behind the screen: what is under the cursor, then the entries, then the history."""

import time
from collections.abc import Callable, Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import scan
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.service import Pause, Triage
from retrofit_watch.triage.sheet import Sheet
from retrofit_watch.triage.updating import Progress
from retrofit_watch_tui.external import claude, provenance, surroundings
from retrofit_watch_tui.external.repos import Commit
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.workers.jobs import Jobs

NEWS_SECONDS = 0.3
INDEX_SECONDS = 15  # between looks at the history, which sessions go on writing


class Reader:
    def __init__(
        self, triage: Triage, old_files: str, jobs: Jobs, on_news: Callable[[], object]
    ) -> None:
        """`old_files` is the folder in which the TUI kept its files of format 1."""
        self.found: list[Entry] = []  # by `scan`, and not yet queued
        self.adopted: set[str] = set()  # the skills whose whole past `scan` looks at
        self.found_for: set[str] = set()  # as it was when `found` was
        self.left_behind: list[str] = []  # the old files that could not be merged, and why
        self.progress: Progress | None = None
        self.has_started = self.has_indexed = False
        self._triage, self._old_files, self._jobs, self._on_news = triage, old_files, jobs, on_news
        self._swept: set[str] = set()
        self._focused: object = None
        self._sheet_of: tuple[object, ...] = ()
        self._commits: dict[Skill, dict[int, Commit]] = {}
        self._index_due = 0.0
        self._after_index: list[Callable[[], object]] = []

    def focus(
        self,
        entry: Entry,
        pattern: Pattern | None,
        receive: Callable[[Surroundings], object],
        again: bool = False,
    ) -> None:
        """Read this entry in full, ahead of the others, and then what lies around it."""
        wanted = entry.id, pattern and (pattern.id, pattern.status)
        if wanted == self._focused and not again:
            return
        self._focused, triage = wanted, self._triage

        def read(pause: Pause) -> Iterator[Surroundings | None]:
            pause()
            before = triage.board
            # An unwatched skill's cards are in memory only, and have their words already.
            board = triage.update([entry] if entry.data_dir else [], pause, words=True)
            if board is not before:
                yield None
            yield surroundings.gather(board.case_for(entry), triage, pause, pattern)

        self._jobs.stream("focus", read, lambda found: receive(found) if found else self._on_news())

    def open_sheet(
        self, skill: Skill, receive: Callable[[Sheet, dict[int, Commit]], object]
    ) -> None:
        """Again for each new board, but never in place of a reading of the same skill."""
        triage = self._triage
        is_same = self._sheet_of[:1] == (skill,)
        if is_same and (self._sheet_of[1] is triage.board or self._jobs.is_running("sheet")):
            return
        self._sheet_of = skill, triage.board

        def read(pause: Pause) -> Iterator[tuple[Sheet, dict[int, Commit]]]:
            pause()
            sheet = triage.sheet(skill, pause)
            yield sheet, self._commits.get(skill, {})
            pause()
            if (commits := provenance.of_versions(sheet)) != self._commits.get(skill, {}):
                self._commits[skill] = commits
                yield sheet, commits

        self._jobs.stream("sheet", read, lambda found: receive(*found), then=self._on_news)

    def sweep(self) -> None:
        """Take in what has changed, and read every entry that is new."""
        if not self._jobs.is_running("sweep"):
            self._jobs.stream("sweep", self._sweep, self._advance, then=self.index)

    def index(self, again: bool = False, then: Callable[[], object] | None = None) -> None:
        """Read the sessions that have changed, and look for those that the hook missed."""
        self._after_index += [then] if then else []
        is_due = time.monotonic() > self._index_due and not self._jobs.is_running("index")
        if again or is_due:
            self._index_due = time.monotonic() + INDEX_SECONDS
            self._jobs.stream("index", self._index, self._advance, then=self._indexed)

    def _sweep(self, pause: Pause) -> Iterator[Progress | None]:
        triage = self._triage
        if not self.has_started:
            self.has_started = True
            self.left_behind = triage.migrate(self._old_files)
            claude.remove_abandoned_briefs()
        board = triage.refresh()
        yield self.progress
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

    def _index(self, pause: Pause) -> Iterator[Progress | None]:
        triage = self._triage
        yield from self._in_batches(triage.updating(None, pause))
        if not self.has_indexed:
            triage.prune()
        board = triage.board
        adopted = set(self.adopted)
        found = scan.find(board, triage.clock(), adopted=adopted)
        pause()
        self.found = (
            scan.unseen(found, board.data_dirs) if found and not board.listing.unreadable else []
        )

        self.found_for = adopted

    def _in_batches(self, steps: Iterator[Progress]) -> Iterator[Progress | None]:
        """A big board takes long to build, so it is built less often."""
        due, board = time.monotonic() + NEWS_SECONDS, self._triage.board
        for progress in steps:
            if (started := time.monotonic()) > due and self._jobs.pace.is_a_lull:
                self._triage.refresh()
                due = time.monotonic() + NEWS_SECONDS + 9 * (time.monotonic() - started)
                yield progress
        if self._triage.refresh() is not board or self.progress:
            yield None

    def _advance(self, progress: Progress | None) -> None:
        self.progress = progress
        self._on_news()

    def _indexed(self) -> None:
        self.has_indexed, self._index_due = True, time.monotonic() + INDEX_SECONDS
        self._advance(None)
        waiting, self._after_index = self._after_index, []
        for each in waiting:
            each()
