"""Plans what a verdict changes in patterns and entries, and what taking it back changes.

Nothing here writes. The caller commits the change that is returned.
"""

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
    """The change that one act of the user makes, which `Triage.undo` can take back."""

    change: StoreChange
    undecided: int = 0  # how many entries stay pending because of another pattern
    unread: int = 0  # how many entries stay pending because a file could not be read

    @property
    def finished(self) -> list[str]:
        """The ids of the entries that the act finished."""
        return [finished.entry for finished in self.change.finish]

    @property
    def restored(self) -> list[str]:
        """The ids of the entries that the act made pending again."""
        return [restored.entry for restored in self.change.restore]


def new_id() -> str:
    """Return a random id for a decision or an act."""
    return os.urandom(8).hex()


def decision_on(pattern: Pattern, act: str, now: float) -> Decision:
    """Make a verdict, with no outcome yet, on the records of all of a pattern's cards."""
    records = frozenset(RecordId(card.session, card.record) for card in pattern.cards)
    return Decision(new_id(), act, now, pattern.last_seen, records)


def decide(
    board: Board, patterns: Sequence[Pattern], outcome: Outcome | None, note: str, now: float
) -> UndoReceipt:
    """Plan a verdict on the patterns, which finishes entries with nothing else open or unread."""
    act = new_id()
    note = safe(note, MAX_NOTE).strip()
    decisions = tuple(
        replace(decision_on(pattern, act, now), outcome=outcome, note=note) for pattern in patterns
    )
    chosen = set(patterns)
    finished = []
    undecided = 0
    unread = 0
    for entry_state in board.pending.values():
        if not any(board.pattern_of[card] in chosen for card in entry_state.cards):
            continue
        if any(board.pattern_of[card] not in chosen for card in entry_state.open):
            undecided += 1
        elif entry_state.is_partly_unread:
            unread += 1
        else:
            overall = _pick_strongest([outcome, *_list_earlier_outcomes(board, entry_state)])
            finished.append(_make_finished_entry(entry_state, act, now, overall, None))
    return UndoReceipt(StoreChange(add=decisions, finish=tuple(finished)), undecided, unread)


def finish(board: Board, ids: Collection[str], outcome: Outcome | None, now: float) -> UndoReceipt:
    """Plan finishing the entries with these ids, with a verdict on all that is open in them."""
    entry_states = [board.pending[id_] for id_ in dict.fromkeys(ids) if id_ in board.pending]
    chosen = set(entry_states)
    newest_left: dict[str, int] = {}  # by session, the time of its newest entry that stays pending
    for entry_state in board.pending.values():
        if entry_state not in chosen:
            session = entry_state.entry.session
            newest_left[session] = max(entry_state.entry.ts, newest_left.get(session, 0))

    act = new_id()
    finished = []
    for entry_state in entry_states:
        entry = entry_state.entry
        until: float
        if newest_left.get(entry.session, 0) > entry.ts:
            until = entry.ts + 1  # Later cards belong to the session's next entry.
        else:
            until = max([now, *(card.at for card in entry_state.cards)])
        finished.append(_make_finished_entry(entry_state, act, now, outcome, until))
    return UndoReceipt(StoreChange(finish=tuple(finished)))


def restore(board: Board, ids: Collection[str]) -> UndoReceipt:
    """Plan making entries pending again, and taking back the verdicts on their cards."""
    entries = [board.finished[id_].entry for id_ in dict.fromkeys(ids) if id_ in board.finished]
    return UndoReceipt(_plan_restore(entries, board.decisions, board.finishings))


def mute(patterns: Sequence[Pattern], now: float) -> UndoReceipt:
    """Plan muting the patterns, so that they count as noise from then on, in every session."""
    act = new_id()
    mutes = tuple(
        replace(decision_on(pattern, act, now), role=DecisionKind.MUTE)
        for pattern in patterns
        if not pattern.mutes
    )
    return UndoReceipt(StoreChange(add=mutes))


def unmute(patterns: Sequence[Pattern]) -> UndoReceipt:
    """Plan removing every mute of the patterns."""
    mutes = tuple(decision for pattern in patterns for decision in pattern.mutes)
    return UndoReceipt(StoreChange(remove=mutes))


def reopen(board: Board, patterns: Sequence[Pattern]) -> UndoReceipt:
    """Plan taking back the latest verdict on each pattern, and the lessons that came with it."""
    latest = []
    for pattern in patterns:
        if not pattern.verdicts:
            continue
        for decision in pattern.verdicts + pattern.notes:
            if decision.act == pattern.verdicts[-1].act:
                latest.append(decision)
    return _plan_take_back(board, latest, ())


def undo(board: Board, change: StoreChange) -> UndoReceipt:
    """Plan taking back one act's change, but nothing that another process has done since."""
    finishings = board.finishings
    still_finished_by_act = [
        finished
        for finished in change.finish
        if finished.entry in board.finished and finishings.get(finished.entry, finished) == finished
    ]
    receipt = _plan_take_back(board, change.add, still_finished_by_act)
    return UndoReceipt(replace(receipt.change, add=change.remove))


def plan_sync_with_queue(
    store: Store, entries: Collection[Entry], pending: Container[Entry]
) -> StoreChange:
    """Plan the change that makes the store agree with the queue on which entries are done.

    The two can differ because other programs write `done.jsonl` too.
    """
    finishings = store.finished
    newly_finished = []
    pending_again = []
    for entry in entries:
        if entry in pending:
            if entry.id in finishings:
                pending_again.append(entry)
        elif not _is_recorded(entry, finishings.get(entry.id)):
            newly_finished.append(_infer_finished_entry(entry))
    change = StoreChange()
    if pending_again:
        change = _plan_restore(pending_again, store.decisions, finishings)
    return replace(change, finish=tuple(newly_finished))


def _plan_restore(
    entries: Sequence[Entry],
    decisions: Mapping[str, Decision],
    finishings: Mapping[str, FinishedEntry],
) -> StoreChange:
    """Plan making the entries pending again, and taking their sessions out of every verdict.

    An act that is left with no finished entry loses its decisions altogether. Mutes stay.
    """
    restored = [finishings.get(entry.id) or _infer_finished_entry(entry) for entry in entries]
    sessions = {finished.session for finished in restored}
    entry_ids = {entry.id for entry in entries}
    remaining_acts = {
        finished.act for finished in finishings.values() if finished.entry not in entry_ids
    }
    emptied_acts = {finished.act for finished in restored} - remaining_acts
    add = []
    remove = []
    for decision in decisions.values():
        if decision.mutes:
            continue
        rest = frozenset(record for record in decision.records if record.session not in sessions)
        if decision.act in emptied_acts:
            remove.append(decision)
        elif decision.is_verdict and rest != decision.records:
            remove.append(decision)
            if rest:
                add.append(replace(decision, records=rest))
    return StoreChange(tuple(add), tuple(remove), restore=tuple(restored))


def _plan_take_back(
    board: Board, decisions: Sequence[Decision], entries: Iterable[FinishedEntry]
) -> UndoReceipt:
    """Plan removing the decisions and restoring the entries.

    Entries that these verdicts helped to finish have something open again, so they are restored
    too.
    """
    stored = board.decisions
    remove = {}
    restore = {finished.entry: finished for finished in entries}
    reopened_sessions = set()
    for decision in decisions:
        if decision.id in stored:
            remove[decision.id] = stored[decision.id]
        if not decision.is_verdict:
            continue
        for record in decision.records:
            others = board.decisions_on.get(record.id, ())
            if not any(other.is_verdict and other.act != decision.act for other in others):
                reopened_sessions.add(record.session)
    acts = {decision.act for decision in decisions if decision.is_verdict}
    for finished in board.finishings.values():
        depends_on_verdicts = finished.until is None or finished.act in acts
        if depends_on_verdicts and finished.session in reopened_sessions:
            restore[finished.entry] = finished
    return UndoReceipt(StoreChange(remove=tuple(remove.values()), restore=tuple(restore.values())))


def _is_recorded(entry: Entry, stored: FinishedEntry | None) -> bool:
    """Tell whether the store has a done entry with the time and outcome that the queue gives."""
    return stored is not None and (stored.at, stored.outcome) == (entry.done_ts, entry.outcome)


def _make_finished_entry(
    entry_state: EntryState, act: str, now: float, outcome: Outcome | None, until: float | None
) -> FinishedEntry:
    """Make the store's record that this act finished an entry."""
    entry = entry_state.entry
    watches = tuple(entry_state.watches)
    return FinishedEntry(
        entry.id, entry.session, entry.data_dir, watches, act, int(now), outcome, until
    )


def _infer_finished_entry(entry: Entry) -> FinishedEntry:
    """Make the store's record of an entry that another program finished.

    Entries that were finished in the same second with the same outcome count as one act.
    """
    outcome_name = entry.outcome.value if entry.outcome else None
    act = f"{entry.done_ts} {outcome_name}"
    return _make_finished_entry(
        EntryState(entry), act, entry.done_ts, entry.outcome, until=entry.done_ts + 1
    )


def _list_earlier_outcomes(board: Board, entry_state: EntryState) -> list[Outcome | None]:
    """List the outcomes of the verdicts that an entry's cards already have."""
    outcomes = []
    for card in entry_state.cards:
        for decision in board.decisions_on.get(card.record, ()):
            if decision.is_verdict:
                outcomes.append(decision.outcome)
    return outcomes


def _pick_strongest(outcomes: list[Outcome | None]) -> Outcome | None:
    """Return whichever of the outcomes `Outcome` defines first, or None if there is none."""
    for outcome in Outcome:
        if outcome in outcomes:
            return outcome
    return None
