"""The triage service. The TUI, the commands and the skill all go through it, so they agree."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from retrofit_watch import Problem, queue
from retrofit_watch.evidence import blame, collect
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.system import jsonl
from retrofit_watch.triage import journal, muting, pruning, scan, verdicts
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.format1 import migration
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.state import State
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.scanned import Memo
from retrofit_watch.triage.updating import Updater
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
            if state.is_changed:
                self.board = state.board()
            return self.board

    def update(
        self, entries: Sequence[Entry] | None = None, pause: Pause = bool, words: bool = False
    ) -> Board:
        """Read the transcripts that have changed: of these entries, or of all."""
        for _ in self.updating(entries, pause, words):
            pass
        return self.refresh()

    def updating(
        self, entries: Sequence[Entry] | None = None, pause: Pause = bool, words: bool = False
    ) -> Iterator[None]:
        """`update`, a session at a time, the newest pending one first. `refresh` shows the news.

        With `words`, the cards get the prose that the store does not keep.
        """
        listing = self.refresh().listing
        chosen = listing.entries if entries is None else entries
        ordered = sorted(chosen, key=lambda entry: (bool(entry.done_ts), -entry.ts))
        return self._updater.run(ordered, collect.Options(self._parse, pause), words)

    def evidence(self, entry: Entry, pause: Pause = bool, nearby_calls: bool = False) -> Evidence:
        """From the transcript, in full, with the kept cards for whatever of it is gone."""
        options = collect.Options(self._parse, pause, nearby_calls)
        self.refresh()
        evidence = self._updater.in_full(entry, options)
        for index, point in enumerate(evidence.cards):
            if point.blame:
                evidence.cards[index] = replace(point, blame=blame.as_of_today(point.blame))
        return evidence

    def migrate(self, folder: str) -> list[str]:
        """Merge in the TUI's files of format 1. Returns a message for each that was left."""
        with self._lock:
            self.refresh()
            return migration.run(folder, self._state.db, self._state.index)

    def prune(self) -> None:
        with self._lock:
            for reading in pruning.thinned(self.refresh(), self.clock()):
                self._state.index.thin(reading)
            self.refresh()

    # Deciding.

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

    # Sessions that the hook missed.

    def scan(
        self, days: float = scan.DEFAULT_DAYS, attended_too: bool = False, pause: Pause = bool
    ) -> scan.Scanner:
        """Iterate over it to do the reading."""
        self.refresh()
        transcripts = scan.recent_transcripts(days, self.clock())
        memo = Memo(self._state.db, self._lock)
        return scan.Scanner(transcripts, memo, attended_too, collect.Options(self._parse, pause))

    def add(self, found: list[Entry]) -> list[Entry]:
        """Queue those that are still unseen."""
        added = scan.add(found, self.refresh().data_dirs, self._patience)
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
