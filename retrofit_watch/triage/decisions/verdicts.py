"""What deciding does, to patterns and to entries, and what taking it back does."""

from __future__ import annotations

import os
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.documents import (
    Decision,
    DecisionKind,
    FinishedEntry,
    RecordId,
    StoreChange,
)
from retrofit_watch.triage.store.store import Store

MAX_NOTE = 4000


@dataclass(frozen=True)
class UndoReceipt:
    """What an act did. `Triage.undo` takes it back."""

    change: StoreChange
    undecided: int = 0  # entries that another pattern keeps pending
    unread: int = 0  # entries that a file which could not be read keeps pending

    @property
    def finished(self) -> list[str]:
        return [each.entry for each in self.change.finish]

    @property
    def restored(self) -> list[str]:
        return [each.entry for each in self.change.restore]


def new_id() -> str:
    return os.urandom(8).hex()


def decision_on(pattern: Pattern, act: str, now: float) -> Decision:
    records = frozenset(RecordId(card.session, card.record) for card in pattern.cards)
    return Decision(new_id(), act, now, pattern.last_seen, records)


def decide(
    board: Board, patterns: Sequence[Pattern], outcome: Outcome | None, note: str, now: float
) -> UndoReceipt:
    """Decide the patterns, and finish each entry that has nothing else open or unread."""
    act, note = new_id(), safe(note, MAX_NOTE).strip()
    add = [replace(decision_on(each, act, now), outcome=outcome, note=note) for each in patterns]
    chosen = set(patterns)
    finish, undecided, unread = [], 0, 0
    for entry_state in board.pending.values():
        if any(board.pattern_of[card] in chosen for card in entry_state.cards):
            if any(board.pattern_of[card] not in chosen for card in entry_state.open):
                undecided += 1
            elif entry_state.is_partly_unread:
                unread += 1
            else:
                overall = _strongest([outcome, *_outcomes_so_far(board, entry_state)])
                finish.append(_finished(entry_state, act, now, overall, None))
    return UndoReceipt(StoreChange(tuple(add), finish=tuple(finish)), undecided, unread)


def finish(board: Board, ids: Collection[str], outcome: Outcome | None, now: float) -> UndoReceipt:
    """Finish the entries. The verdict is on all that is still open in them."""
    entry_states = [board.pending[each] for each in dict.fromkeys(ids) if each in board.pending]
    act, chosen = new_id(), set(entry_states)
    last_left: dict[str, int] = {}
    for entry_state in board.pending.values():
        if entry_state not in chosen:
            session = entry_state.entry.session
            last_left[session] = max(entry_state.entry.ts, last_left.get(session, 0))

    def until(entry_state: EntryState) -> float:
        if last_left.get(entry_state.entry.session, 0) > entry_state.entry.ts:
            return entry_state.entry.ts + 1  # what came later is for the session's next entry
        return max([now, *(card.at for card in entry_state.cards)])

    entries = [
        _finished(entry_state, act, now, outcome, until(entry_state))
        for entry_state in entry_states
    ]
    return UndoReceipt(StoreChange(finish=tuple(entries)))


def restore(board: Board, ids: Collection[str]) -> UndoReceipt:
    """Make entries pending again, and take back the verdicts on their cards."""
    entries = [board.finished[each].entry for each in dict.fromkeys(ids) if each in board.finished]
    return UndoReceipt(_restoring(entries, board.decisions, board.finishings))


def mute(patterns: Sequence[Pattern], now: float) -> UndoReceipt:
    """They count as noise from then on, in every session."""
    act = new_id()
    mutes = (
        replace(decision_on(e, act, now), role=DecisionKind.MUTE) for e in patterns if not e.mutes
    )
    return UndoReceipt(StoreChange(add=tuple(mutes)))


def unmute(patterns: Sequence[Pattern]) -> UndoReceipt:
    return UndoReceipt(
        StoreChange(remove=tuple(each for pattern in patterns for each in pattern.mutes))
    )


def reopen(board: Board, patterns: Sequence[Pattern]) -> UndoReceipt:
    """Take back the latest verdict on each pattern, and the lessons that came with it."""
    latest = [
        verdict
        for pattern in patterns
        for verdict in (pattern.verdicts + pattern.notes if pattern.verdicts else ())
        if verdict.act == pattern.verdicts[-1].act
    ]
    return _taking_back(board, latest, ())


def undo(board: Board, change: StoreChange) -> UndoReceipt:
    """Take back one act, and nothing that another process has done since."""
    finished = board.finishings
    own = [
        each
        for each in change.finish
        if each.entry in board.finished and finished.get(each.entry, each) == each
    ]
    receipt = _taking_back(board, change.add, own)
    return UndoReceipt(replace(receipt.change, add=change.remove))


def following(store: Store, entries: Collection[Entry], pending: Container[Entry]) -> StoreChange:
    """What it takes to agree with these entries: other programs write `done.jsonl` too."""
    noted = store.finished
    news = [e for e in entries if e not in pending and not _is_noted(e, noted.get(e.id))]
    back = [each for each in entries if each in pending and each.id in noted]
    change = _restoring(back, store.decisions, noted) if back else StoreChange()
    return replace(change, finish=tuple(map(_finished_elsewhere, news)))


def _restoring(
    entries: Sequence[Entry], decisions: Mapping[str, Decision], noted: Mapping[str, FinishedEntry]
) -> StoreChange:
    restored = [noted.get(entry.id) or _finished_elsewhere(entry) for entry in entries]
    sessions, leaving = {each.session for each in restored}, {entry.id for entry in entries}
    staying = {each.act for each in noted.values() if each.entry not in leaving}
    emptied = {each.act for each in restored} - staying
    add, remove = [], []
    for verdict in (each for each in decisions.values() if not each.mutes):
        rest = frozenset(record for record in verdict.records if record.session not in sessions)
        if (rest != verdict.records and verdict.is_verdict) or verdict.act in emptied:
            remove.append(verdict)
            if rest and verdict.act not in emptied:
                add.append(replace(verdict, records=rest))
    return StoreChange(tuple(add), tuple(remove), restore=tuple(restored))


def _taking_back(
    board: Board, decisions: Sequence[Decision], entries: Iterable[FinishedEntry]
) -> UndoReceipt:
    """Without these verdicts, the entries that they helped to finish have something open again."""
    stored, remove = board.decisions, {}
    restore = {each.entry: each for each in entries}
    reopened = set()
    for decision in decisions:
        if decision.id in stored:
            remove[decision.id] = stored[decision.id]
        for record in decision.records if decision.is_verdict else ():
            if all(
                each.act == decision.act or not each.is_verdict
                for each in board.decisions_on.get(record.id, ())
            ):
                reopened.add(record.session)
    acts = {decision.act for decision in decisions if decision.is_verdict}
    for each in board.finishings.values():
        if each.session in reopened and (each.until is None or each.act in acts):
            restore[each.entry] = each
    return UndoReceipt(StoreChange(remove=tuple(remove.values()), restore=tuple(restore.values())))


def _is_noted(entry: Entry, noted: FinishedEntry | None) -> bool:
    return noted is not None and (noted.at, noted.outcome) == (entry.done_ts, entry.outcome)


def _finished(
    entry_state: EntryState, act: str, now: float, outcome: Outcome | None, until: float | None
) -> FinishedEntry:
    entry, watches = entry_state.entry, tuple(entry_state.watches)
    return FinishedEntry(
        entry.id, entry.session, entry.data_dir, watches, act, int(now), outcome, until
    )


def _finished_elsewhere(entry: Entry) -> FinishedEntry:
    """Entries finished in one second with one outcome are taken for one act."""
    at, outcome = entry.done_ts, entry.outcome
    return _finished(EntryState(entry), f"{at} {outcome and outcome.value}", at, outcome, at + 1)


def _outcomes_so_far(board: Board, entry_state: EntryState) -> list[Outcome | None]:
    decisions = (board.decisions_on.get(each.record, ()) for each in entry_state.cards)
    return [each.outcome for listed in decisions for each in listed if each.is_verdict]


def _strongest(outcomes: list[Outcome | None]) -> Outcome | None:
    return next((outcome for outcome in Outcome if outcome in outcomes), None)
