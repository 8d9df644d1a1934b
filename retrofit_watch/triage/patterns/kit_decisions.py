"""Carries a decision on a `kit` pattern over to the command or agent that now gets its cards.

Older rules gave the kit all that failed in its phases. A card that is read again takes its
decisions along. This module is for the cards whose transcripts are gone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from retrofit_watch.runs.card import Card, fingerprint
from retrofit_watch.triage.store.documents import Decision


def find_inherited(
    cards: Iterable[Card], kit_cards: Iterable[Card], decisions_on: Mapping[str, Sequence[Decision]]
) -> dict[Card, list[Decision]]:
    """Map each of `cards` to the decisions on the kit's old cards with the same complaint."""
    old_cards = [card for card in kit_cards if card.is_outdated and card.record in decisions_on]
    if not old_cards:
        return {}
    by_complaint: dict[str, list[Decision]] = {}
    for card in old_cards:
        by_complaint.setdefault(card.fingerprint, []).extend(decisions_on[card.record])
    kit = old_cards[0].skill
    inherited = {}
    for card in cards:
        kit_fingerprint = fingerprint(kit, card.cause, card.summary, card.tool, card.input)
        if kit_fingerprint in by_complaint:
            inherited[card] = by_complaint[kit_fingerprint]
    return inherited
