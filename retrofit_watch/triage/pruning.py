"""Which kept cards can go. Those known to be long done, or too many: absence proves nothing."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.runs.card import Card
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns import ranking
from retrofit_watch.triage.store.store import Store

KEEP_SECONDS = 28 * 86400
MAX_CARDS_OF_A_SKILL = 1000  # besides those of pending entries


def prune(store: Store, board: Board, now: float) -> None:
    going = _going(board, now)
    if not going:
        return
    records = {(card.session, card.record) for card in going}
    with store.writing(is_optional=True):
        for id_ in {card.session for card in going} & store.sessions.keys():
            kept = store.sessions[id_]
            cards = tuple(each for each in kept.cards if (id_, each.record) not in records)
            if kept.stamps == board.sessions[id_].stamps and cards != kept.cards:
                store.sessions.put(id_, replace(kept, cards=cards))


def _going(board: Board, now: float) -> list[Card]:
    listing = board.listing
    if listing.unreadable or listing.skipped:  # a line that we cannot read may be a pending entry
        return []
    pending = {each.session for each in listing.pending}
    finished = {each.session for each in listing.finished}
    recent = {
        each.session for each in listing.finished if not 0 < each.done_ts < now - KEEP_SECONDS
    }
    remembered = {
        pattern
        for pattern in board.patterns.values()
        if any(e.needs_its_cards for e in pattern.verdicts + pattern.mutes + pattern.notes)
    }
    going: list[Card] = []
    for cards in board.cards.values():
        reviewed = {r for each in cards if each.is_finding for r in (each.record, each.same_as)}
        spare = []
        for card in cards:
            session, pattern = board.sessions[card.session], board.pattern_of[card]
            is_done = session.id in finished and set(session.data_dirs) <= set(board.data_dirs)
            is_needed = pattern in remembered and _is_an_anchor(card, board)
            if session.id in pending or is_needed or card.record in reviewed:
                continue
            if is_done and not (session.id in recent or card.is_tied or pattern in remembered):
                going.append(card)
            elif is_done or not session.data_dirs:
                spare.append(card)
        if len(spare) > MAX_CARDS_OF_A_SKILL:
            spare.sort(key=lambda each: (ranking.rank_of(each), -each.at))
            going += spare[MAX_CARDS_OF_A_SKILL:]
    return going


def _is_an_anchor(card: Card, board: Board) -> bool:
    """A pattern keeps its first and last cards, and each decision the newest it was made on."""
    cards, decisions = board.pattern_of[card].cards, board.decisions_on.get(card.record, ())
    return card in (cards[0], cards[-1]) or any(each.last_seen == card.at for each in decisions)
