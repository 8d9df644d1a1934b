"""Removes stored cards that are known to be long done, or of which a skill has too many.

A session's absence from the queue does not prove that it is done.
"""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.runs.card import Card
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.store.store import Store

KEEP_SECONDS = 28 * 86400
MAX_CARDS_OF_A_SKILL = 1000  # not counting the cards of pending entries


def prune(store: Store, board: Board, now: float) -> None:
    """Remove from the store the cards that are no longer needed."""
    prunable = _find_prunable_cards(board, now)
    if not prunable:
        return
    unwanted = {(card.session, card.record, card.skill) for card in prunable}
    with store.writing(is_optional=True):
        for session_id in {card.session for card in prunable} & store.sessions.keys():
            stored = store.sessions[session_id]
            cards = tuple(
                card
                for card in stored.cards
                if (session_id, card.record, card.skill) not in unwanted
            )
            if stored.stamps == board.sessions[session_id].stamps and cards != stored.cards:
                store.sessions.put(session_id, replace(stored, cards=cards))


def _find_prunable_cards(board: Board, now: float) -> list[Card]:
    """List the cards that are long done, and each skill's least promising cards over the limit."""
    listing = board.listing
    if listing.unreadable or listing.skipped:  # A line that we cannot read may be a pending entry.
        return []
    pending = {entry.session for entry in listing.pending}
    finished = {entry.session for entry in listing.finished}
    recent = {
        entry.session for entry in listing.finished if not 0 < entry.done_ts < now - KEEP_SECONDS
    }
    remembered = set()  # the patterns that a decision finds through their cards
    for pattern in board.patterns.values():
        decisions = pattern.verdicts + pattern.mutes + pattern.notes
        if any(decision.needs_its_cards for decision in decisions):
            remembered.add(pattern)

    prunable: list[Card] = []
    for cards in board.cards.values():
        reviewed_records = set()
        for card in cards:
            if card.is_finding:
                reviewed_records.update([card.record, card.same_as])
        spare = []
        for card in cards:
            session = board.sessions[card.session]
            pattern = board.pattern_of[card]
            is_done = session.id in finished and set(session.data_dirs) <= set(board.data_dirs)
            is_needed = pattern in remembered and _is_an_anchor(card, board)
            if session.id in pending or is_needed or card.record in reviewed_records:
                continue
            has_lasting_worth = card.is_tied or card.skill.is_instructions or pattern in remembered
            if is_done and not (session.id in recent or has_lasting_worth):
                prunable.append(card)
            elif is_done or not session.data_dirs:
                spare.append(card)
        if len(spare) > MAX_CARDS_OF_A_SKILL:
            spare.sort(key=lambda card: (card.detail_rank, -card.at))
            prunable += spare[MAX_CARDS_OF_A_SKILL:]
    return prunable


def _is_an_anchor(card: Card, board: Board) -> bool:
    """Tell whether a card is its pattern's first or last, or the newest that a decision covers."""
    cards = board.pattern_of[card].cards
    if card in (cards[0], cards[-1]):
        return True
    decisions = board.decisions_on.get(card.record, ())
    return any(decision.last_seen == card.at for decision in decisions)
