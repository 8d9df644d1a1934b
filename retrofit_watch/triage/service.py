"""The triage service. The TUI, the commands and the skill all go through it, so they agree."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from retrofit_watch import UserError, queue
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.runs import line_numbers
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.skills import ways_to_watch
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.git_history import files_to_watch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, fast_json, git, paths
from retrofit_watch.system.lock import retry_while_locked
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript import files
from retrofit_watch.triage import pruning, scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, lessons, verdicts
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.decisions.verdicts import UndoReceipt
from retrofit_watch.triage.index import kit_files, masking_after_upgrade
from retrofit_watch.triage.index.entries import QueueEntries
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.index.updating import Index, Progress
from retrofit_watch.triage.patterns.by_skill import PatternsBySkill
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.recovery import Recovery
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.documents import Lesson, RetroSession
from retrofit_watch.triage.store.store import Store
from retrofit_watch.triage.views import skill_list, skill_page, unused_skills
from retrofit_watch.triage.views.unused_skills import UnusedSkill


class Triage:
    """The service that reads sessions, answers questions about them and records decisions.

    `board` is the latest state. Any thread may call any method, and a thread that is reading
    transcripts holds up no other.
    """

    def __init__(
        self,
        named_dirs: list[str] | None = None,
        *,
        clock: Callable[[], float] = time.time,
        queue_reader: queue.QueueReader | None = None,  # it may have read the queue already
        patience: float = queue.PATIENCE_SECONDS,
    ) -> None:
        self.named_dirs = named_dirs
        self.clock = clock
        self.patience = patience
        # Hold `lock` to use any of these parts.
        self.lock = threading.RLock()
        self.store = Store(named_dirs, patience)
        self.entries = QueueEntries(named_dirs, queue_reader or queue.QueueReader(fast_json.parse))
        self.skills = KnownSkills(self.store)
        self.index = Index(self.store, self.entries, self.skills, self.lock)
        self.recovery = Recovery(self.store, self.entries, patience)
        self._patterns = PatternsBySkill(
            self.store.versions, self.skills.locate, self.skills.locate_kit
        )
        self._store_loads = 0  # `store.loads` as of the last catch-up
        # The first board has the entries alone, so that the screen can show them at once.
        self.entries.catch_up()
        self._board_inputs = self._get_board_inputs()
        self.board = self._build_board()
        self._read_on_demand: set[Skill] = set()  # the skills that `read_unwatched` has read

    @property
    def notices(self) -> list[str]:
        """Messages about which parts of the store were restored, or could not be."""
        return self.store.copies.notices

    @property
    def store_fault(self) -> str:
        """Why the store cannot be used or kept in step with the queue, or "" if all is well."""
        return self.store.fault or self.recovery.fault

    @property
    def config_fault(self) -> str:
        """Why the config file could not be loaded, or "" if it was."""
        return self.skills.config_fault

    @property
    def git_fault(self) -> str:
        """A warning that git failed to say whose a skill is, or "" if git answered."""
        fault = self.skills.git_fault
        return f"{fault}. A skill of yours there would not be watched" if fault else ""

    # Keeping up to date.

    @property
    def has_news(self) -> bool:
        """Whether `refresh` would change anything. It looks at file times only, with no lock."""
        parts = self.entries, self.store.copies, self.skills, self._patterns
        return any(part.has_news for part in parts)

    def stamps(self) -> dict[str, tuple[int, int]]:
        """Return the size and time of each file that the board was built from.

        The queue and the transcripts in the client's folder are left out.
        """
        as_read = {**self.store.copies.stamps, **self.skills.owners.stamps}
        for history in self._patterns.histories.values():
            as_read.update(history.stamps)
        # A skill's source can turn up in any known repo.
        repo_files = [path for repo in self.skills.repos for path in files_to_watch(repo)]
        repo_stamps = {path: disk.stamp(path) for path in repo_files}
        return {**repo_stamps, **self._stamp_stray_transcripts(), **as_read}

    def transcript_stamps(self) -> object:
        """Return a value that changes whenever a transcript does. It reads none of them."""
        return files.all_stamps(), self._stamp_stray_transcripts()

    def _stamp_stray_transcripts(self) -> dict[str, tuple[int, int]]:
        """Return the stamps of the entries' transcripts that lie outside the client's folder."""
        projects = paths.projects_dir()
        strays = {
            session.transcript
            for session in self.board.sessions.values()
            if session.watches and not session.transcript.startswith(projects)
        }
        return {
            path: disk.stamp(path)
            for transcript in strays
            for path in (transcript, *files.subagents_of(transcript))
        }

    def refresh(self) -> Board:
        """Take in the queue and the store, reading no transcript, and return the board."""
        with self.lock:
            self._catch_up()
            if self._get_board_inputs() != self._board_inputs or self._patterns.has_news:
                self._patterns.drop_stale()
                inputs = self._get_board_inputs()
                self.board = self._build_board()
                self._board_inputs = inputs
            return self.board

    def update(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = never_pause,
        prose: bool = False,
    ) -> Board:
        """Read the changed transcripts of these entries, or of all sessions. Return the board.

        With `prose`, also read the entries whose cards were stored without the agent's sentences.
        """
        for _ in self.update_in_steps(entries, pause, prose):
            pass
        return self.refresh()

    def update_in_steps(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = never_pause,
        prose: bool = False,
        since: float = 0,
    ) -> Iterator[Progress]:
        """Return an iterator that does the work of `update` in steps, yielding its progress.

        Call `refresh` to see what has been read. When all sessions are read, those that have no
        entry and were last written before `since` are skipped.
        """
        with self.lock:
            self._catch_up()
        if entries is None:
            return self.index.read_everything(pause, since)
        return self.index.read_entries(entries, pause, prose)

    def read_unwatched(self, skills: Collection[Skill], pause: Pause = never_pause) -> Board:
        """Read the failing runs of these unwatched skills, and return a board with their patterns.

        The cards that are found stay in memory, and are not stored.
        """
        board = self.refresh()
        failing_runs: list[Run] = []
        for skill in skills:
            if skill.id not in board.watches and skill not in self._read_on_demand:
                failing_runs.extend(run for run in board.runs.get(skill, ()) if run.is_failing)
        session_ids = dict.fromkeys(run.session for run in failing_runs)
        self.index.read_unwatched(session_ids, {run.source for run in failing_runs}, pause)
        self._read_on_demand.update(run.skill for run in failing_runs)
        return self.refresh()

    def prune(self) -> None:
        """Remove from the store the cards that are no longer needed."""
        with self.lock:
            pruning.prune(self.store, self.refresh(), self.clock())
            self.refresh()

    def _catch_up(self) -> None:
        """Take in what any process has written, and finish any write that was left half done."""
        store = self.store
        store.catch_up()
        self.entries.catch_up()
        was_reloaded = self._store_loads != store.loads
        if was_reloaded and any(map(masking_after_upgrade.is_outdated, store.sessions.values())):
            with store.writing(is_optional=True):
                masking_after_upgrade.redo_all(store)
        self.recovery.run_if_needed()
        self._store_loads = store.loads
        self.skills.catch_up()
        if was_reloaded and not store.unreadable:
            kit_files.adopt(store, self.skills)

    def _get_board_inputs(self) -> object:
        """Return a value that changes whenever the board must be built again."""
        return self.entries.listing, self.store.changes, self.index.changes, self.skills.watches

    def _build_board(self) -> Board:
        """Build a board from the queue, the store and the index as they are now."""
        entries = self.entries
        return Board(
            listing=entries.listing,
            by_session=entries.by_session,
            data_dirs=entries.data_dirs,
            live_retros=entries.live_retros,
            sessions=self.index.sessions(),
            transcripts=dict(self.index.transcripts),
            decisions=dict(self.store.decisions),
            finishings=dict(self.store.finished),
            watches=self.skills.watches,
            by_skill=self._patterns,
        )

    # Answering questions.

    def evidence(self, entry: Entry, pause: Pause = never_pause) -> Session:
        """Read an entry's transcript, and return its session with only that entry's cards.

        Stored cards stand in for whatever is gone from the transcript. Raise `UserError` if the
        transcript is gone or unreadable, and no cards are stored.
        """
        session = self.update([entry], pause, prose=True).sessions.get(entry.session)
        if session and not session.origin:
            self.index.read_forks(session, pause)
        board = self.refresh()
        entry_state = board.state_of_entry(entry)
        trouble = entry_state.transcript.trouble if entry_state.transcript else ""
        if trouble and not entry_state.cards:
            raise UserError(f"cannot read the transcript: {trouble}")
        if entry_state.session is None or (entry_state.is_gone and not entry_state.cards):
            raise UserError(f"the transcript is gone: {entry.transcript or entry.session}")
        unreadable = entry_state.session.unreadable
        if trouble:
            unreadable += (trouble,)
        return replace(
            entry_state.session,
            cards=tuple(self.with_current_line(card) for card in entry_state.cards),
            requests=tuple(board.phases.retries(entry.session)),
            unreadable=unreadable,
        )

    def with_current_line(self, card: Card) -> Card:
        """Return the card with the number that its blamed line has in today's file."""
        if card.blame is None:
            return card
        is_here = os.path.isabs(card.blame.path) and os.path.isfile(card.blame.path)
        source = None if is_here else self.locate(card.skill)
        return line_numbers.with_current_line(card, source)

    def locate(self, skill: Skill) -> Source | None:
        """Find the source of a skill on this machine."""
        with self.lock:
            return self.skills.locate(skill)

    def checkouts(self, skill: Skill) -> list[Source]:
        """List a skill's source in every known clone and worktree."""
        with self.lock:
            return self.skills.checkouts(skill)

    def locate_kit(self, skill: Skill) -> Source | None:
        """Find the repo of the kit that a skill is, or is part of."""
        with self.lock:
            return self.skills.locate_kit(skill)

    def line_history(self, skill: Skill) -> LineHistory:
        """Return the history of a skill's lines across its versions."""
        with self.lock:
            runs = self.board.runs.get(skill, ())
            cards = self.board.cards.get(skill, ())
            return self._patterns.history(skill, runs, cards)

    def detail(self, skill: Skill, pause: Pause = never_pause) -> skill_page.SkillPage:
        """Build a skill's page, first reading its failing runs if it is not watched."""
        board = self.read_unwatched([skill], pause)
        [summary] = skill_list.find_by_name(board, skill.id)
        return skill_page.build_page(summary, board, self.line_history(skill))

    def unused(self, since: float = 0, pause: Pause = never_pause) -> list[UnusedSkill]:
        """List the user's skills that were offered but not run since a time."""
        with self.lock:
            owners = self.skills.owners.copy({})

        def identify_own_skill(file: Source) -> Skill | None:
            source = Definitions(self.skills.kits).original_of(file)
            return owners.skill_of(source) if owners.watch_of(source) else None

        return unused_skills.find(self.board, identify_own_skill, since, pause)

    def find_repo_to_offer(self) -> Skill | None:
        """Return the instructions of the current folder's repo, if sessions ran there unwatched."""
        repo = git.root(os.path.realpath(os.curdir))
        skill = self.skills.owners.known.get(Source.for_instructions(repo)) if repo else None
        if skill is None or skill.id in self.board.watches:
            return None
        return None if skill.name in self.skills.owners.config.exclude else skill

    def ways_to_watch(self, skill: Skill) -> list[ways_to_watch.ConfigAddition]:
        """List the additions to the config that would each make a skill watched."""
        return ways_to_watch.list_additions(
            skill, self.skills.sources_of(skill), self.locate(skill)
        )

    # Adding clones, entries and reviews.

    def name_clone(self, skill: Skill, folder: str) -> None:
        """Record that a folder is the clone to use for a skill, and for all skills of its repo."""
        with self.lock:
            self.skills.name_clone(skill, folder)
            self.refresh()

    def add(self, entries: list[Entry]) -> list[Entry]:
        """Queue those of the entries that are still unseen, and return them."""
        data_dirs = self.refresh().data_dirs or self.named_dirs or []
        added = scan.add(entries, data_dirs, self.patience)
        self.refresh()
        return added

    def store_review(self, reading: SessionReading) -> None:
        """Store a session's findings and reviews. If that fails, they stay in memory."""

        def add_to_index() -> None:
            with self.lock:
                self.index.add_review(reading)
                self.refresh()

        retry_while_locked(add_to_index)
        if fault := self.store.unreadable or self.store.unwritable:
            raise StoreFault(fault)

    # Recording decisions.

    def decide(self, ids: Collection[str], outcome: Outcome | None, note: str = "") -> UndoReceipt:
        """Record a verdict on these patterns, and finish the entries with nothing else open."""
        return self.commit(
            lambda board: verdicts.decide(
                board, _look_up_patterns(board, ids), outcome, note, self.clock()
            )
        )

    def reopen(self, ids: Collection[str]) -> UndoReceipt:
        """Take back the latest verdict on each of these patterns."""
        return self.commit(lambda board: verdicts.reopen(board, _look_up_patterns(board, ids)))

    def mute(self, ids: Collection[str]) -> UndoReceipt:
        """Mute these patterns, so that they count as noise in every session."""
        return self.commit(lambda board: verdicts.mute(_look_up_patterns(board, ids), self.clock()))

    def unmute(self, ids: Collection[str]) -> UndoReceipt:
        """Remove every mute of these patterns."""
        return self.commit(lambda board: verdicts.unmute(_look_up_patterns(board, ids)))

    def finish(self, entries: Collection[str], outcome: Outcome | None) -> UndoReceipt:
        """Finish the entries with these ids, with a verdict on all that is open in them."""
        return self.commit(lambda board: verdicts.finish(board, entries, outcome, self.clock()))

    def restore(self, entries: Collection[str]) -> UndoReceipt:
        """Make the entries with these ids pending again, and take back their verdicts."""
        return self.commit(lambda board: verdicts.restore(board, entries))

    def annotate(
        self, topic: RetroTopic, note: str = "", retro: RetroSession | None = None
    ) -> UndoReceipt:
        """Attach a note, or a retro's session, to a topic without deciding anything."""
        return self.commit(lambda board: lessons.annotate(board, topic, self.clock(), note, retro))

    def conclude(
        self, topic: RetroTopic, outcome: Outcome | None, learned: Sequence[Lesson]
    ) -> UndoReceipt:
        """Store a retro's verdict on a topic, and the lessons that it learned."""
        return self.commit(
            lambda board: lessons.conclude(board, topic, outcome, learned, self.clock())
        )

    def undo(self, receipt: UndoReceipt) -> UndoReceipt:
        """Take back the change that a receipt records."""
        return self.commit(lambda board: verdicts.undo(board, receipt.change))

    def commit(self, plan: Callable[[Board], UndoReceipt]) -> UndoReceipt:
        """Call `plan` on the latest board, write the change that it plans, and return its receipt.

        The store stays locked throughout, so that no other process's act is undone.
        """
        store = self.store
        with self.lock, store.exclusive_lock():
            try:
                board = self.refresh()
                board.listing.require_complete()
                receipt = plan(board)
                try:
                    journal.commit(store, receipt.change, board.data_dirs, self.patience)
                except StoreFault:
                    # A verdict on entries alone fits in `done.jsonl`. The store catches up later.
                    if receipt.change.add or receipt.change.remove:
                        raise
                    journal.move_entries(receipt.change, board.data_dirs, self.patience)
                return receipt
            finally:
                self.refresh()


def _look_up_patterns(board: Board, ids: Collection[str]) -> list[Pattern]:
    """Return the patterns with these ids, each once. Raise `UserError` for an unknown id."""
    for pattern_id in ids:
        if pattern_id not in board.patterns:
            raise UserError(f"no pattern has the id {pattern_id}")
    return [board.patterns[pattern_id] for pattern_id in dict.fromkeys(ids)]
