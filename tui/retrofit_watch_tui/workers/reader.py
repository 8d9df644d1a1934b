"""The reading behind the screen: what is under the cursor, then the entries, then the history."""

import time
from collections.abc import Callable, Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills.history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.index.updating import Progress
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views.skill_page import SkillPage
from retrofit_watch.triage.views.unused_skills import UnusedSkill
from retrofit_watch_tui.external import claude, provenance, surroundings
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.workers.jobs import Jobs

NEWS_SECONDS = 0.3
INDEX_SECONDS = 15  # between looks at the history, which sessions go on writing


class Reader:
    def __init__(self, triage: Triage, jobs: Jobs, on_news: Callable[[], object]) -> None:
        self.found: list[Entry] = []  # by `scan`, and not yet queued
        self.unused: list[UnusedSkill] = []
        self.adopted: set[str] = set()  # the skills whose whole past `scan` looks at
        self.found_for: set[str] = set()  # as it was when `found` was
        self.progress: Progress | None = None
        self.has_started = self.has_indexed = False
        self._triage, self._jobs, self._on_news = triage, jobs, on_news
        self._swept: set[str] = set()
        self._swept_listing: object = None
        self._focused: object = None
        self._opened: tuple[object, ...] = ()
        self._commits: dict[Skill, dict[str, Commit]] = {}
        self._index_due = 0.0
        self._unused_on: Board | None = None
        self._after_index: list[Callable[[], object]] = []

    @property
    def is_behind(self) -> bool:
        """Another job may have taken in a new entry, and with it the news, and not read it."""
        triage = self._triage
        return triage.has_news or triage.board.listing is not self._swept_listing

    def focus(
        self,
        entry: Entry,
        pattern: Pattern | None,
        receive: Callable[[Surroundings], object],
        again: bool = False,
    ) -> None:
        """Read this entry in full, ahead of the others, and then what lies around it."""
        session = self._triage.board.sessions.get(entry.session)
        reviews = session.reviews if session else ()
        wanted = entry.id, reviews, pattern and (pattern.id, pattern.status)
        if wanted == self._focused and not again:
            return
        self._focused, triage = wanted, self._triage

        def read(pause: Pause) -> Iterator[Surroundings | None]:
            pause()
            before = triage.board
            # An unwatched skill's cards are in memory only, and have their words already.
            board = triage.update([entry] if entry.data_dir else [], pause, prose=True)
            if board is not before:
                yield None
            yield surroundings.gather(board.state_of_entry(entry), triage, pause, pattern)

        self._jobs.stream("focus", read, lambda found: receive(found) if found else self._on_news())

    def open_skill(
        self, skill: Skill, receive: Callable[[SkillPage, dict[str, Commit]], object]
    ) -> None:
        """Again for each new board, but never in place of a reading of the same skill."""
        triage = self._triage
        is_same = self._opened[:1] == (skill,)
        if is_same and (self._opened[1] is triage.board or self._jobs.is_running("skill")):
            return
        self._opened = skill, triage.board

        def read(pause: Pause) -> Iterator[tuple[SkillPage, dict[str, Commit]]]:
            pause()
            detail = triage.detail(skill, pause)
            yield detail, self._commits.get(skill, {})
            pause()
            if (commits := provenance.of_versions(detail)) != self._commits.get(skill, {}):
                self._commits[skill] = commits
                yield detail, commits

        self._jobs.stream("skill", read, lambda found: receive(*found), then=self._on_news)

    def sweep(self) -> None:
        """Take in what has changed, and read every pending entry that is new."""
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
            claude.remove_abandoned_briefs()
        board = triage.refresh()
        yield self.progress
        while unread := self._unread(board):
            self._swept.update(entry.id for entry in unread)
            yield from self._in_batches(triage.updating(unread, pause))
            narrated = [
                entry_state.entry
                for entry_state in triage.board.pending.values()
                if entry_state.lacks_prose
            ]
            yield from self._in_batches(triage.updating(narrated, pause, prose=True))
            board = triage.board
        self._swept_listing = board.listing

    def _unread(self, board: Board) -> list[Entry]:
        """The finished entries wait for the index."""
        return [
            each
            for each in board.listing.pending
            if each.id not in self._swept or each.session not in board.transcripts
        ]

    def _index(self, pause: Pause) -> Iterator[Progress | None]:
        triage = self._triage
        yield from self._in_batches(triage.updating(None, pause, runs_first=True))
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
        if self._unused_on is not board:
            self.unused, self._unused_on = triage.unused(pause=pause), board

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
