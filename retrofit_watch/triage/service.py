"""The triage service. The TUI, the commands and the skill all go through it, so they agree."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from retrofit_watch import Problem, queue
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.runs import line_numbers
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session
from retrofit_watch.skills import watching
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.system.lock import patiently
from retrofit_watch.triage import pruning, scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, lessons, verdicts
from retrofit_watch.triage.decisions.lessons import Topic
from retrofit_watch.triage.decisions.verdicts import Receipt
from retrofit_watch.triage.index.reading import Pause, Reading
from retrofit_watch.triage.index.updating import Progress
from retrofit_watch.triage.live_board import LiveBoard
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.documents import Lesson, Retro
from retrofit_watch.triage.views import skill_detail, skill_list, unused
from retrofit_watch.triage.views.unused import Unused


class Triage:
    """`board` is the latest state. Any thread may call any method; reading holds up no other."""

    def __init__(
        self,
        named_dirs: list[str] | None = None,
        *,
        clock: Callable[[], float] = time.time,
        parse: Parser = jsonl.parse,
        queue_reader: queue.Reader | None = None,  # one that may have read the queue already
        patience: float = queue.PATIENCE_SECONDS,
    ) -> None:
        self.named_dirs, self.clock, self.patience = named_dirs, clock, patience
        self.live = LiveBoard(named_dirs, queue_reader or queue.Reader(parse), parse, patience)
        self.board = self.live.board()
        self._read_on_demand: set[Skill] = set()

    @property
    def notices(self) -> list[str]:
        """What of the store was restored, or could not be."""
        return self.live.store.copies.notices

    @property
    def store_fault(self) -> str:
        return self.live.store.fault or self.live.fault

    @property
    def config_fault(self) -> str:
        return self.live.skills.config_fault

    @property
    def git_fault(self) -> str:
        fault = self.live.skills.git_fault
        return fault and f"{fault}. A skill of yours there would not be watched"

    # Keeping up to date.

    def refresh(self) -> Board:
        """Take in the queue and the store as they are now, reading no transcript."""
        with self.live.lock:
            self.live.catch_up()
            self.board = self.live.board()
            return self.board

    def update(
        self, entries: Sequence[Entry] | None = None, pause: Pause = bool, prose: bool = False
    ) -> Board:
        """Read the transcripts that have changed: of these entries, or of every session."""
        for _ in self.updating(entries, pause, prose):
            pass
        return self.refresh()

    def updating(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = bool,
        prose: bool = False,
        since: float = 0,
        runs_first: bool = False,
    ) -> Iterator[Progress]:
        """`update`, in steps. `refresh` shows the news."""
        with self.live.lock:
            self.live.catch_up()
        if entries is None:
            return self.live.index.of_everything(pause, since, runs_first)
        return self.live.index.of_entries(entries, pause, prose)

    def read_unwatched(self, skills: Collection[Skill], pause: Pause = bool) -> Board:
        """Give these skills their patterns, from their failing runs' transcripts. None is kept."""
        board = self.refresh()
        unread = [e for e in skills if e.id not in board.watches and e not in self._read_on_demand]
        runs = [run for each in unread for run in board.runs.get(each, ()) if run.is_failing]
        sessions = dict.fromkeys(run.session for run in runs)
        self.live.index.on_demand(sessions, {run.source for run in runs}, pause)
        self._read_on_demand.update(run.skill for run in runs)
        return self.refresh()

    def prune(self) -> None:
        with self.live.lock:
            pruning.prune(self.live.store, self.refresh(), self.clock())
            self.refresh()

    # Asking.

    def evidence(self, entry: Entry, pause: Pause = bool) -> Session:
        """The entry's cards, from the transcript, with the kept ones for whatever of it is gone."""
        session = self.update([entry], pause, prose=True).sessions.get(entry.session)
        if session and not session.origin:
            self.live.index.of_forks(session, pause)
        board = self.refresh()
        case = board.case_for(entry)
        trouble = case.transcript.trouble if case.transcript else ""
        if trouble and not case.cards:
            raise Problem(f"cannot read the transcript: {trouble}")
        if case.session is None or (case.is_gone and not case.cards):
            raise Problem(f"the transcript is gone: {entry.transcript or entry.session}")
        cards, unreadable = tuple(map(self.as_of_today, case.cards)), case.session.unreadable
        return replace(
            case.session,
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
        with self.live.lock:
            return self.live.skills.locate(skill)

    def checkouts(self, skill: Skill) -> list[Source]:
        with self.live.lock:
            return self.live.skills.checkouts(skill)

    def locate_kit(self, skill: Skill) -> Source | None:
        with self.live.lock:
            return self.live.skills.locate_kit(skill)

    def line_history(self, skill: Skill) -> LineHistory:
        with self.live.lock:
            runs, cards = self.board.runs.get(skill, ()), self.board.cards.get(skill, ())
            return self.live.patterns.history(skill, runs, cards)

    def detail(self, skill: Skill, pause: Pause = bool) -> skill_detail.SkillDetail:
        board = self.read_unwatched([skill], pause)
        [summary] = skill_list.named(board, skill.id)
        return skill_detail.of(summary, board, self.line_history(skill))

    def unused(self, since: float = 0, pause: Pause = bool) -> list[Unused]:
        with self.live.lock:
            owners = self.live.skills.owners.copy({})

        def own(file: Source) -> Skill | None:
            source = Definitions(self.live.skills.kits).original_of(file)
            return owners.skill_of(source) if owners.watch_of(source) else None

        return unused.find(self.board, own, since, pause)

    def ways_to_watch(self, skill: Skill) -> list[watching.Addition]:
        return watching.choices(skill, self.live.skills.sources_of(skill), self.locate(skill))

    # Adding.

    def name_clone(self, skill: Skill, folder: str) -> None:
        """Say where a skill's source is. It serves for every skill of that repo."""
        with self.live.lock:
            self.live.skills.name_clone(skill, folder)
            self.refresh()

    def add(self, found: list[Entry]) -> list[Entry]:
        """Queue those that are still unseen."""
        added = scan.add(found, self.refresh().data_dirs or self.named_dirs or [], self.patience)
        self.refresh()
        return added

    def keep_review(self, found: Reading) -> None:
        """Store a session's findings and reviews. If that fails, they stay in memory."""

        def keep() -> None:
            with self.live.lock:
                self.live.index.add_review(found)
                self.refresh()

        patiently(keep)
        if fault := self.live.store.unreadable or self.live.store.unwritable:
            raise StoreFault(fault)

    # Deciding.

    def decide(self, ids: Collection[str], outcome: Outcome | None, note: str = "") -> Receipt:
        """Decide patterns, and finish the entries that have nothing else open."""
        return self.commit(
            lambda board: verdicts.decide(board, _found(board, ids), outcome, note, self.clock())
        )

    def reopen(self, ids: Collection[str]) -> Receipt:
        return self.commit(lambda board: verdicts.reopen(board, _found(board, ids)))

    def mute(self, ids: Collection[str]) -> Receipt:
        return self.commit(lambda board: verdicts.mute(_found(board, ids), self.clock()))

    def unmute(self, ids: Collection[str]) -> Receipt:
        return self.commit(lambda board: verdicts.unmute(_found(board, ids)))

    def finish(self, entries: Collection[str], outcome: Outcome | None) -> Receipt:
        return self.commit(lambda board: verdicts.finish(board, entries, outcome, self.clock()))

    def restore(self, entries: Collection[str]) -> Receipt:
        return self.commit(lambda board: verdicts.restore(board, entries))

    def annotate(self, topic: Topic, note: str = "", retro: Retro | None = None) -> Receipt:
        return self.commit(lambda board: lessons.annotate(board, topic, self.clock(), note, retro))

    def conclude(self, topic: Topic, outcome: Outcome | None, learned: Sequence[Lesson]) -> Receipt:
        return self.commit(
            lambda board: lessons.conclude(board, topic, outcome, learned, self.clock())
        )

    def undo(self, receipt: Receipt) -> Receipt:
        return self.commit(lambda board: verdicts.undo(board, receipt.change))

    def commit(self, plan: Callable[[Board], Receipt]) -> Receipt:
        """Plan on the state as it is under the lock, so that no other process's act is undone."""
        store = self.live.store
        with self.live.lock, store.exclusively():
            try:
                board = self.refresh()
                board.listing.complete()
                receipt = plan(board)
                try:
                    journal.commit(store, receipt.change, board.data_dirs, self.patience)
                except StoreFault:
                    # `done.jsonl` holds all of a verdict on entries, and the store follows later.
                    if receipt.change.add or receipt.change.remove:
                        raise
                    journal.move(receipt.change, board.data_dirs, self.patience)
                return receipt
            finally:
                self.refresh()


def _found(board: Board, ids: Collection[str]) -> list[Pattern]:
    if missing := [each for each in ids if each not in board.patterns]:
        raise Problem(f"no pattern has the id {missing[0]}")
    return [board.patterns[each] for each in dict.fromkeys(ids)]
