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
from retrofit_watch.runs.session import Session
from retrofit_watch.skills import ways_to_watch
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.history import files_to_watch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, fast_json, paths
from retrofit_watch.system.lock import retry_while_locked
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript import files
from retrofit_watch.triage import pruning, scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, lessons, verdicts
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.decisions.verdicts import UndoReceipt
from retrofit_watch.triage.index import kit_files, storing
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
    """`board` is the latest state. Any thread may call any method; reading holds up no other."""

    def __init__(
        self,
        named_dirs: list[str] | None = None,
        *,
        clock: Callable[[], float] = time.time,
        queue_reader: queue.QueueReader | None = None,  # one that may have read the queue already
        patience: float = queue.PATIENCE_SECONDS,
    ) -> None:
        self.named_dirs, self.clock, self.patience = named_dirs, clock, patience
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
        self._store_loads = 0
        # The first board has the entries alone, so that the screen can show them at once.
        self.entries.catch_up()
        self._board_inputs = self._inputs()
        self.board = self._build_board()
        self._read_on_demand: set[Skill] = set()

    @property
    def notices(self) -> list[str]:
        """What of the store was restored, or could not be."""
        return self.store.copies.notices

    @property
    def store_fault(self) -> str:
        return self.store.fault or self.recovery.fault

    @property
    def config_fault(self) -> str:
        return self.skills.config_fault

    @property
    def git_fault(self) -> str:
        fault = self.skills.git_fault
        return fault and f"{fault}. A skill of yours there would not be watched"

    # Keeping up to date.

    @property
    def has_news(self) -> bool:
        """Whether `refresh` would change anything. It looks at file times only, with no lock."""
        parts = self.entries, self.store.copies, self.skills, self._patterns
        return any(each.has_news for each in parts)

    def stamps(self) -> dict[str, tuple[int, int]]:
        """Return the size and time of each file behind the board, but the queue and transcripts."""
        found = {**self.store.copies.stamps, **self.skills.owners.stamps}
        for history in self._patterns.histories.values():
            found.update(history.stamps)
        # A skill's source can turn up in a repo.
        places = [path for repo in self.skills.repos for path in files_to_watch(repo)]
        return {**{path: disk.stamp(path) for path in places}, **self._stray_stamps(), **found}

    def transcript_stamps(self) -> object:
        """Return a value that changes whenever a transcript does. It reads none of them."""
        return files.all_stamps(), self._stray_stamps()

    def _stray_stamps(self) -> dict[str, tuple[int, int]]:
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
        """Take in the queue and the store as they are now, reading no transcript."""
        with self.lock:
            self._catch_up()
            if self._inputs() != self._board_inputs or self._patterns.has_news:
                self._patterns.drop_stale()
                inputs = self._inputs()
                self.board = self._build_board()
                self._board_inputs = inputs
            return self.board

    def update(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = never_pause,
        prose: bool = False,
    ) -> Board:
        """Read the transcripts that have changed: of these entries, or of every session."""
        for _ in self.updating(entries, pause, prose):
            pass
        return self.refresh()

    def updating(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = never_pause,
        prose: bool = False,
        since: float = 0,
    ) -> Iterator[Progress]:
        """`update`, in steps. `refresh` shows the news."""
        with self.lock:
            self._catch_up()
        if entries is None:
            return self.index.read_everything(pause, since)
        return self.index.read_entries(entries, pause, prose)

    def read_unwatched(self, skills: Collection[Skill], pause: Pause = never_pause) -> Board:
        """Give these skills their patterns, from their failing runs' transcripts. None is kept."""
        board = self.refresh()
        unread = [e for e in skills if e.id not in board.watches and e not in self._read_on_demand]
        runs = [run for each in unread for run in board.runs.get(each, ()) if run.is_failing]
        sessions = dict.fromkeys(run.session for run in runs)
        self.index.read_unwatched(sessions, {run.source for run in runs}, pause)
        self._read_on_demand.update(run.skill for run in runs)
        return self.refresh()

    def prune(self) -> None:
        with self.lock:
            pruning.prune(self.store, self.refresh(), self.clock())
            self.refresh()

    def _catch_up(self) -> None:
        """Take in what any process has written, and finish what one has left half done."""
        store = self.store
        store.catch_up()
        self.entries.catch_up()
        was_reloaded = self._store_loads != store.loads
        if was_reloaded and any(map(storing.is_outdated, store.sessions.values())):
            with store.writing(is_optional=True):
                storing.redo_all(store)
        self.recovery.run_if_needed()
        self._store_loads = store.loads
        self.skills.catch_up()
        if was_reloaded and not store.unreadable:
            kit_files.adopt(store, self.skills)

    def _inputs(self) -> object:
        """Return a value that changes whenever the board must be built again."""
        return self.entries.listing, self.store.changes, self.index.changes, self.skills.watches

    def _build_board(self) -> Board:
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

    # Asking.

    def evidence(self, entry: Entry, pause: Pause = never_pause) -> Session:
        """The entry's cards, from the transcript, with the kept ones for whatever of it is gone."""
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
        cards, unreadable = (
            tuple(map(self.as_of_today, entry_state.cards)),
            entry_state.session.unreadable,
        )
        return replace(
            entry_state.session,
            cards=cards,
            requests=tuple(board.phases.retries(entry.session)),
            unreadable=unreadable + (trouble,) * bool(trouble),
        )

    def as_of_today(self, card: Card) -> Card:
        """With the blamed line's number in today's file."""
        if card.blame is None:
            return card
        is_here = os.path.isabs(card.blame.path) and os.path.isfile(card.blame.path)
        source = None if is_here else self.locate(card.skill)
        return line_numbers.as_of_today(card, source)

    def locate(self, skill: Skill) -> Source | None:
        with self.lock:
            return self.skills.locate(skill)

    def checkouts(self, skill: Skill) -> list[Source]:
        with self.lock:
            return self.skills.checkouts(skill)

    def locate_kit(self, skill: Skill) -> Source | None:
        with self.lock:
            return self.skills.locate_kit(skill)

    def line_history(self, skill: Skill) -> LineHistory:
        with self.lock:
            runs, cards = self.board.runs.get(skill, ()), self.board.cards.get(skill, ())
            return self._patterns.history(skill, runs, cards)

    def detail(self, skill: Skill, pause: Pause = never_pause) -> skill_page.SkillPage:
        board = self.read_unwatched([skill], pause)
        [summary] = skill_list.find_by_name(board, skill.id)
        return skill_page.build_page(summary, board, self.line_history(skill))

    def unused(self, since: float = 0, pause: Pause = never_pause) -> list[UnusedSkill]:
        with self.lock:
            owners = self.skills.owners.copy({})

        def own(file: Source) -> Skill | None:
            source = Definitions(self.skills.kits).original_of(file)
            return owners.skill_of(source) if owners.watch_of(source) else None

        return unused_skills.find(self.board, own, since, pause)

    def ways_to_watch(self, skill: Skill) -> list[ways_to_watch.ConfigAddition]:
        return ways_to_watch.list_additions(
            skill, self.skills.sources_of(skill), self.locate(skill)
        )

    # Adding.

    def name_clone(self, skill: Skill, folder: str) -> None:
        """Say where a skill's source is. It serves for every skill of that repo."""
        with self.lock:
            self.skills.name_clone(skill, folder)
            self.refresh()

    def add(self, found: list[Entry]) -> list[Entry]:
        """Queue those that are still unseen."""
        added = scan.add(found, self.refresh().data_dirs or self.named_dirs or [], self.patience)
        self.refresh()
        return added

    def keep_review(self, found: SessionReading) -> None:
        """Store a session's findings and reviews. If that fails, they stay in memory."""

        def keep() -> None:
            with self.lock:
                self.index.add_review(found)
                self.refresh()

        retry_while_locked(keep)
        if fault := self.store.unreadable or self.store.unwritable:
            raise StoreFault(fault)

    # Deciding.

    def decide(self, ids: Collection[str], outcome: Outcome | None, note: str = "") -> UndoReceipt:
        """Decide patterns, and finish the entries that have nothing else open."""
        return self.commit(
            lambda board: verdicts.decide(board, _found(board, ids), outcome, note, self.clock())
        )

    def reopen(self, ids: Collection[str]) -> UndoReceipt:
        return self.commit(lambda board: verdicts.reopen(board, _found(board, ids)))

    def mute(self, ids: Collection[str]) -> UndoReceipt:
        return self.commit(lambda board: verdicts.mute(_found(board, ids), self.clock()))

    def unmute(self, ids: Collection[str]) -> UndoReceipt:
        return self.commit(lambda board: verdicts.unmute(_found(board, ids)))

    def finish(self, entries: Collection[str], outcome: Outcome | None) -> UndoReceipt:
        return self.commit(lambda board: verdicts.finish(board, entries, outcome, self.clock()))

    def restore(self, entries: Collection[str]) -> UndoReceipt:
        return self.commit(lambda board: verdicts.restore(board, entries))

    def annotate(
        self, topic: RetroTopic, note: str = "", retro: RetroSession | None = None
    ) -> UndoReceipt:
        return self.commit(lambda board: lessons.annotate(board, topic, self.clock(), note, retro))

    def conclude(
        self, topic: RetroTopic, outcome: Outcome | None, learned: Sequence[Lesson]
    ) -> UndoReceipt:
        return self.commit(
            lambda board: lessons.conclude(board, topic, outcome, learned, self.clock())
        )

    def undo(self, receipt: UndoReceipt) -> UndoReceipt:
        return self.commit(lambda board: verdicts.undo(board, receipt.change))

    def commit(self, plan: Callable[[Board], UndoReceipt]) -> UndoReceipt:
        """Plan on the state as it is under the lock, so that no other process's act is undone."""
        store = self.store
        with self.lock, store.exclusive_lock():
            try:
                board = self.refresh()
                board.listing.require_complete()
                receipt = plan(board)
                try:
                    journal.commit(store, receipt.change, board.data_dirs, self.patience)
                except StoreFault:
                    # `done.jsonl` holds all of a verdict on entries, and the store follows later.
                    if receipt.change.add or receipt.change.remove:
                        raise
                    journal.move_entries(receipt.change, board.data_dirs, self.patience)
                return receipt
            finally:
                self.refresh()


def _found(board: Board, ids: Collection[str]) -> list[Pattern]:
    if missing := [each for each in ids if each not in board.patterns]:
        raise UserError(f"no pattern has the id {missing[0]}")
    return [board.patterns[each] for each in dict.fromkeys(ids)]
