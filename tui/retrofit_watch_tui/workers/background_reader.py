"""Reads in the background: the row under the cursor, then the entries, then the history."""

import time
from collections.abc import Callable, Iterator

from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage import scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index.updating import Progress
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.running_sessions import is_running
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views.skill_page import SkillPage
from retrofit_watch.triage.views.unused_skills import UnusedSkill
from retrofit_watch_tui.external import claude, pattern_facts, related_commits, repo_facts
from retrofit_watch_tui.external.repo_facts import RepoFacts
from retrofit_watch_tui.workers.jobs import BackgroundJobs

NEWS_SECONDS = 0.3
INDEX_SECONDS = 15  # how often the history is read again, since sessions go on writing it


class BackgroundReader:
    """The scheduler of the jobs that read transcripts, and the keeper of what they found."""

    def __init__(self, triage: Triage, jobs: BackgroundJobs, on_news: Callable[[], object]) -> None:
        self.missed: list[Entry] = []  # the sessions that `scan` found, which are not yet queued
        self.unused: list[UnusedSkill] = []
        self.adopted: set[str] = set()  # the ids of the skills whose whole past `scan` looks at
        self.missed_scanned_for: set[str] = set()  # the value of `adopted` at the last scan
        self.progress: Progress | None = None
        self.has_started = False
        self.has_indexed = False
        self._triage = triage
        self._jobs = jobs
        self._on_news = on_news
        self._swept: set[str] = set()  # the ids of the entries that a sweep has read
        self._swept_listing: object = None  # the queue's listing at the end of the last sweep
        self._focused: object = None  # what `focus` was last asked to read
        self._opened_skill: Skill | None = None
        self._opened_board: Board | None = None  # the board on which that skill was read
        self._commits: dict[Skill, dict[str, Commit]] = {}  # each skill's commits, by version
        self._index_due = 0.0
        self._unused_on: Board | None = None  # the board from which `unused` was worked out
        self._at_rest_on: object = None  # what the last index saw, while another would add nothing
        self._after_index: list[Callable[[], object]] = []

    @property
    def is_behind(self) -> bool:
        """Whether the queue has changed since the last sweep.

        `has_news` is not enough: another job may have taken in a new entry without reading it.
        """
        triage = self._triage
        return triage.has_news or triage.board.listing is not self._swept_listing

    def focus(
        self,
        entry: Entry,
        pattern: Pattern | None,
        receive: Callable[[RepoFacts], object],
        again: bool = False,
    ) -> None:
        """Read an entry in full ahead of the others, and pass its repo's facts to `receive`.

        Unless `again` is set, do nothing if the last call asked for the same.
        """
        shown = self._triage.board
        session = shown.sessions.get(entry.session)
        reviews = session.reviews if session else ()
        lead = pattern or pattern_facts.find_lead_pattern(shown.state_of_entry(entry), shown)
        wanted = entry.id, reviews, bool(pattern), lead and (lead.id, lead.status, len(lead.cards))
        if wanted == self._focused and not again:
            return
        self._focused = wanted
        triage = self._triage

        def read(pause: Pause) -> Iterator[RepoFacts | None]:
            pause()
            before = triage.board
            # An unwatched skill's cards are in memory only, and have their words already.
            board = triage.update([entry] if entry.data_dir else [], pause, prose=True)
            if board is not before:
                yield None
            entry_state = board.state_of_entry(entry)
            facts = repo_facts.gather(entry_state, triage, pause, pattern)
            if first := pattern or pattern_facts.find_lead_pattern(entry_state, board):
                facts.of_pattern = pattern_facts.gather(first, triage, pause)
            yield facts

        def deliver(facts: RepoFacts | None) -> None:
            if facts:
                receive(facts)
            else:
                self._on_news()

        self._jobs.stream("focus", read, deliver)

    def open_skill(
        self, skill: Skill, receive: Callable[[SkillPage, dict[str, Commit]], object]
    ) -> None:
        """Read a skill's page and then its versions' commits, passing each result to `receive`.

        The skill is read again for each new board, but never while it is still being read.
        """
        triage = self._triage
        is_same = self._opened_skill == skill
        if is_same and (self._opened_board is triage.board or self._jobs.is_running("skill")):
            return
        self._opened_skill = skill
        self._opened_board = triage.board

        def read(pause: Pause) -> Iterator[tuple[SkillPage, dict[str, Commit]]]:
            pause()
            page = triage.detail(skill, pause)
            yield page, self._commits.get(skill, {})
            pause()
            if (commits := related_commits.find_version_commits(page)) != self._commits.get(
                skill, {}
            ):
                self._commits[skill] = commits
                yield page, commits

        self._jobs.stream("skill", read, lambda result: receive(*result), then=self._on_news)

    def sweep(self) -> None:
        """Take in what has changed, and read every pending entry that is new."""
        if not self._jobs.is_running("sweep"):
            self._jobs.stream(
                "sweep", self._read_new_entries, self._report_progress, then=self.index
            )

    def index(self, again: bool = False, then: Callable[[], object] | None = None) -> None:
        """Read the sessions that have changed, and look for those that the hook missed.

        Unless `again` is set, do so only if it is due. `then` is called when an index next ends.
        """
        if then:
            self._after_index.append(then)
        is_due = time.monotonic() > self._index_due and not self._jobs.is_running("index")
        if again:
            self._at_rest_on = None
        if again or is_due:
            self._index_due = time.monotonic() + INDEX_SECONDS
            self._jobs.stream(
                "index", self._read_history, self._report_progress, then=self._finish_index
            )

    def _read_new_entries(self, pause: Pause) -> Iterator[Progress | None]:
        """Read pending entries until none is unread, and yield the progress."""
        triage = self._triage
        if not self.has_started:
            self.has_started = True
            claude.remove_abandoned_briefs()
        board = triage.refresh()
        yield self.progress
        while unread := self._unread_entries(board):
            self._swept.update(entry.id for entry in unread)
            yield from self._in_batches(triage.update_in_steps(unread, pause))
            board = triage.board
        self._swept_listing = board.listing

    def _unread_entries(self, board: Board) -> list[Entry]:
        """List the pending entries that are yet to be read. Finished ones wait for the index."""
        return [
            entry
            for entry in board.listing.pending
            if entry.id not in self._swept or entry.session not in board.transcripts
        ]

    def _read_history(self, pause: Pause) -> Iterator[Progress | None]:
        """Read every changed session, and then find the missed sessions and the unused skills."""
        triage = self._triage
        stamps = triage.transcript_stamps()
        if self._at_rest_on == (stamps, triage.board, self.adopted):
            return
        yield from self._in_batches(triage.update_in_steps(None, pause))
        if not self.has_indexed:
            triage.prune()
        board = triage.board
        adopted = set(self.adopted)
        found = scan.find(board, triage.clock(), adopted=adopted)
        pause()
        self.missed = (
            scan.filter_unseen(found, board.data_dirs)
            if found and not board.listing.unreadable
            else []
        )
        self.missed_scanned_for = adopted
        if self._unused_on is not board:
            self.unused = triage.unused(pause=pause)
            self._unused_on = board
        # A session can end, and a file can become readable, with no change of any file's time.
        now = triage.clock()
        may_change = board.is_partly_unread or any(
            is_running(session, now) for session in board.sessions.values()
        )
        self._at_rest_on = None if may_change else (stamps, board, adopted)

    def _in_batches(self, steps: Iterator[Progress]) -> Iterator[Progress | None]:
        """Run through `steps`, now and then building a new board and yielding the progress.

        A big board takes long to build, so it is built less often. A final None clears the
        progress.
        """
        due = time.monotonic() + NEWS_SECONDS
        board = self._triage.board
        for progress in steps:
            if (started := time.monotonic()) > due and self._jobs.throttle.is_keyboard_idle:
                self._triage.refresh()
                due = time.monotonic() + NEWS_SECONDS + 9 * (time.monotonic() - started)
                yield progress
        if self._triage.refresh() is not board or self.progress:
            yield None

    def _report_progress(self, progress: Progress | None) -> None:
        self.progress = progress
        self._on_news()

    def _finish_index(self) -> None:
        """Schedule the next index, and call the callbacks that were waiting for this one."""
        self.has_indexed = True
        self._index_due = time.monotonic() + INDEX_SECONDS
        self._report_progress(None)
        waiting, self._after_index = self._after_index, []
        for callback in waiting:
            callback()
