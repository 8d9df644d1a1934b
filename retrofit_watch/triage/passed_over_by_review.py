"""Loosens the tie of a lone card that a review read and did not pick.

Nothing of this is stored, because the tie holds again as soon as another session meets the failure.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.session import Session

# What each session last became. Patterns are cached by their cards, so those must stay the same.
_loosened: WeakKeyDictionary[Session, tuple[list[Card], Session]] = WeakKeyDictionary()


def loosen_ties(sessions: Mapping[str, Session]) -> Mapping[str, Session]:
    """Return the sessions, with `near` in place of `tied` on each card that was passed over."""
    reviewed = [session for session in sessions.values() if session.reviews]
    if not reviewed:
        return sessions
    witnesses: dict[object, set[str]] = defaultdict(set)  # the sessions, or "" for a review
    for session in sessions.values():
        for card in session.cards:
            if not card.is_copy:
                for sign in _signs_of(card):
                    witnesses[sign].add("" if card.is_finding else session.id)
    result = dict(sessions)
    for session in reviewed:
        cards = [
            card
            for card in session.cards
            if card.is_tied
            and session.was_read_by_a_review(card)
            and all(witnesses[sign] == {session.id} for sign in _signs_of(card))
        ]
        if cards:
            if session not in _loosened or _loosened[session][0] != cards:
                _loosened[session] = cards, _loosen(session, cards)
            result[session.id] = _loosened[session][1]
    return result


def _signs_of(card: Card) -> Iterator[object]:
    """Yield what another card would share with this one if it were of the same failure."""
    yield card.record
    yield card.skill, card.fingerprint
    for line in (card.line, *card.also):
        yield card.file, line
    if card.same_as:
        yield card.same_as
    if card.blame:
        yield card.skill, card.blame.file, card.blame.text


def _loosen(session: Session, lone: list[Card]) -> Session:
    """Make these cards `near`. A run that has no other tied card is then no failing run."""
    cards = [
        replace(card, reason=Reason.PASSED_OVER) if card in lone else card for card in session.cards
    ]
    cleared = {card.skill for card in lone} - {card.skill for card in cards if card.is_tied}
    runs = [replace(run, is_failing=False) if run.skill in cleared else run for run in session.runs]
    return replace(session, cards=tuple(cards), runs=tuple(runs))
