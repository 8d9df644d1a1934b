"""The triage service. The TUI, the commands and the skill all go through it, so they agree."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from retrofit_watch import Problem, queue
from retrofit_watch.evidence import today
from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.evidence.options import Options
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.skills import watching
from retrofit_watch.skills.clones import Location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import jsonl
from retrofit_watch.triage import journal, lessons, muting, overview, pruning, scan, sheet, verdicts
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.format1 import migration
from retrofit_watch.triage.lessons import Topic
from retrofit_watch.triage.lineage import Lineage
from retrofit_watch.triage.model import Lesson, Reading, Retro, Sighting
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.state import State
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.transfer import admitting
from retrofit_watch.triage.transfer.parcel import Parcel
from retrofit_watch.triage.updating import Progress, Updater
from retrofit_watch.triage.verdicts import Receipt

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Parser

Pause = Callable[[], object]  # called often while reading; it may sleep, or raise to cancel


class Triage:
    """`board` is the latest state. Any thread may call any method; reading holds up no other."""

    def __init__(
        self,
        named_dirs: list[str] | None = None,
        *,
        clock: Callable[[], float] = time.time,
        parse: Parser = jsonl.parse,
        patience: float = queue.PATIENCE_SECONDS,
    ) -> None:
        self.named_dirs, self.clock = named_dirs, clock
        self._parse, self._patience = parse, patience
        self._lock = threading.RLock()
        self._state = State(named_dirs, parse, patience)
        self._updater = Updater(self._state, self._lock)
        self._state.list_entries()
        self.board = self._state.board()  # the entries alone, until the first `refresh`
        self.store_fault = ""  # why the store cannot be used, if it cannot
        self.config_fault = ""
        self._read_on_demand: set[Skill] = set()
        self.set_aside = ""  # where a store that turned out to be damaged was moved

    def close(self) -> None:
        with self._lock:
            self._state.close()

    # Keeping up to date.

    def has_news(self) -> bool:
        """Whether `refresh` has anything to take in. It only looks at file times."""
        return self._state.has_news()

    def refresh(self) -> Board:
        """Take in the queue and the store as they are now, reading no transcript."""
        with self._lock:
            state = self._state
            state.catch_up()
            self.store_fault, self.set_aside = state.db.fault or state.fault, state.db.set_aside
            self.config_fault = state.catalog.config_fault
            if state.is_changed:
                self.board = state.board()
            return self.board

    def update(
        self, entries: Sequence[Entry] | None = None, pause: Pause = bool, words: bool = False
    ) -> Board:
        """Read the transcripts that have changed: of these entries, or of every session."""
        for _ in self.updating(entries, pause, words):
            pass
        return self.refresh()

    def updating(
        self,
        entries: Sequence[Entry] | None = None,
        pause: Pause = bool,
        words: bool = False,
        since: float = 0,
    ) -> Iterator[Progress]:
        """`update`, a session at a time, the newest pending one first. `refresh` shows the news.

        With `words`, the entries' cards get the prose that the store does not keep.
        """
        with self._lock:
            self._state.catch_up()
        options = Options(self._parse, pause)
        if entries is None:
            return self._updater.of_everything(options, since)
        ordered = sorted(entries, key=lambda entry: (bool(entry.done_ts), -entry.ts))
        return self._updater.of_entries(ordered, options, words)

    def read_unwatched(self, skills: Collection[Skill], pause: Pause = bool) -> Board:
        """Give these skills their patterns, from their failing runs' transcripts. None is kept."""
        board = self.refresh()
        unread = [e for e in skills if e.id not in board.watches and e not in self._read_on_demand]
        runs = [run for each in unread for run in board.runs.get(each, ()) if run.is_failing]
        readings = [board.readings[each] for each in dict.fromkeys(run.session for run in runs)]
        options = Options(self._parse, pause)
        for _ in self._updater.on_demand(readings, {run.source for run in runs}, options):
            pass
        self._read_on_demand.update(unread)
        return self.refresh()

    # Asking.

    def evidence(self, entry: Entry, pause: Pause = bool, nearby_calls: bool = False) -> Evidence:
        """From the transcript, in full, with the kept cards for whatever of it is gone."""
        with self._lock:
            self._state.catch_up()
        case = self._updater.in_full(entry, Options(self._parse, pause, nearby_calls))
        assert case.evidence
        return replace(case.evidence, cards=[self.as_of_today(each) for each in case.sightings])

    def as_of_today(self, sighting: Sighting) -> Point:
        """Its point, with the blamed line's number in today's file."""
        point = sighting.point
        if point.blame is None:
            return point
        is_here = os.path.isabs(point.blame.path) and os.path.isfile(point.blame.path)
        source = None if is_here else self.locate(sighting.skill)
        return replace(point, blame=today.located(point.blame, source.folder if source else ""))

    def locate(self, skill: Skill) -> Location | None:
        with self._lock:
            return self._state.catalog.locate(skill)

    def lineage(self, skill: Skill) -> Lineage:
        with self._lock:
            return self._state.past.lineage(skill)

    def sheet(self, skill: Skill, pause: Pause = bool) -> sheet.Sheet:
        board = self.read_unwatched([skill], pause)
        [summary] = overview.named(board, skill.id)
        return sheet.of(summary, board, self.lineage(skill))

    def ways_to_watch(self, skill: Skill) -> list[watching.Addition]:
        with self._lock:
            sources = self._state.catalog.sources_of(skill)
        return watching.choices(skill, sources, self.locate(skill))

    # Keeping house.

    def name_clone(self, skill: Skill, folder: str) -> None:
        """Say where a skill's source is. It serves for every skill of that repo."""
        with self._lock:
            self._state.catalog.name_clone(skill, folder)
            self.refresh()

    def migrate(self, folder: str) -> list[str]:
        """Merge in the TUI's files of format 1. Returns a message for each that was left."""
        with self._lock:
            self.refresh()
            return migration.run(folder, self._state.db, self._state.catalog)

    def prune(self) -> None:
        with self._lock:
            for reading in pruning.thinned(self.refresh(), self.clock()):
                self._state.index.thin(reading)
            self.refresh()

    # Deciding.

    def annotate(self, topic: Topic, note: str = "", retro: Retro | None = None) -> Receipt:
        return self._commit(lambda board: lessons.annotate(board, topic, self.clock(), note, retro))

    def conclude(self, topic: Topic, outcome: Outcome | None, learned: Sequence[Lesson]) -> Receipt:
        """A retro's verdict, with its lessons. For a skill, it is on the patterns they name."""

        def plan(board: Board) -> Receipt:
            now, patterns = self.clock(), topic.patterns_on(board)
            if topic.skill:
                patterns = list(
                    {p: None for each in learned for p in lessons.named_by(each, patterns)}
                )
            cases = [board.pending[each] for each in topic.entries if each in board.pending]
            verdict = (
                verdicts.finish(board, cases, outcome, now)
                if topic.entries
                else verdicts.decide(board, patterns, outcome, "", now)
            )
            return lessons.along_with(verdict, board, topic, learned, now)

        return self._commit(plan, entries_alone=bool(topic.entries) and not learned)

    def decide(
        self, pattern_ids: Collection[str], outcome: Outcome | None, note: str = ""
    ) -> Receipt:
        """Decide patterns, and finish the entries that have nothing else open."""
        return self._commit(
            lambda board: verdicts.decide(
                board, _found(board, pattern_ids), outcome, note, self.clock()
            )
        )

    def reopen(self, pattern_ids: Collection[str]) -> Receipt:
        return self._commit(lambda board: verdicts.reopen(board, _found(board, pattern_ids)))

    def mute(self, pattern_ids: Collection[str]) -> Receipt:
        return self._commit(lambda board: muting.mute(_found(board, pattern_ids), self.clock()))

    def unmute(self, pattern_ids: Collection[str]) -> Receipt:
        return self._commit(lambda board: muting.unmute(_found(board, pattern_ids)))

    def finish(self, entry_ids: Collection[str], outcome: Outcome | None) -> Receipt:
        def plan(board: Board) -> Receipt:
            cases = [
                board.pending[each] for each in dict.fromkeys(entry_ids) if each in board.pending
            ]
            return verdicts.finish(board, cases, outcome, self.clock())

        return self._commit(plan, entries_alone=True)

    def restore(self, entry_ids: Collection[str]) -> Receipt:
        def plan(board: Board) -> Receipt:
            cases = [
                board.finished[each] for each in dict.fromkeys(entry_ids) if each in board.finished
            ]
            return verdicts.restore(board.decided, [case.entry for case in cases])

        return self._commit(plan, entries_alone=True)

    def undo(self, receipt: Receipt) -> Receipt:
        change = receipt.change
        return self._commit(
            lambda board: verdicts.undo(board, change),
            entries_alone=not (change.add or change.remove),
        )

    # Sessions that the hook missed, or that ran elsewhere.

    def admit(self, parcels: list[Parcel]) -> tuple[list[Reading], list[Entry]]:
        """Take in an import. Returns the sessions and the entries that were news."""
        with self._lock:
            self.refresh()
            added = admitting.admit(parcels, self._state.db, self._state.index)
            board = self.refresh()
        given = (board.readings.get(each.session) for parcel in parcels for each in parcel.readings)
        imported = {each.session: each for each in given if each and each.origin}
        entries = [e for parcel in parcels for e in parcel.entries if e.session in imported]
        for reading in imported.values():
            if not reading.job.was_attended and (tallies := scan.worth_an_entry(reading, board)):
                entries.append(scan.entry_for(reading, tallies))
        return added, self.add(entries)

    def add(self, found: list[Entry]) -> list[Entry]:
        """Queue those that are still unseen."""
        added = scan.add(found, self.refresh().data_dirs or self.named_dirs or [], self._patience)
        self.refresh()
        return added

    def _commit(self, plan: Callable[[Board], Receipt], entries_alone: bool = False) -> Receipt:
        """Plan on the state as it is under the lock, so that no other process's act is undone.

        `done.jsonl` holds all of a verdict on entries, so one needs no store: it follows later.
        """
        with self._lock:
            db = self._state.db
            try:
                self.refresh()
                with db.exclusively():
                    journal.recover(db, self._patience)
                    board = self.refresh()
                    board.listing.complete()
                    receipt = plan(board)
                    if not entries_alone:
                        db.require_file()
                    try:
                        journal.commit(db, receipt.change, board.data_dirs, self._patience)
                        self._state.take_in(receipt.change)
                    except StoreFault:
                        if not entries_alone:
                            raise
                        journal.move(receipt.change, board.data_dirs, self._patience)
                    return receipt
            finally:
                self.refresh()


def _found(board: Board, pattern_ids: Collection[str]) -> list[Pattern]:
    if missing := [each for each in pattern_ids if each not in board.patterns]:
        raise Problem(f"no pattern has the id {missing[0]}")
    return [board.patterns[each] for each in dict.fromkeys(pattern_ids)]
