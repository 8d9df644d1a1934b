"""Carries a decision on a `kit` pattern over to the command or agent that now gets its cards.

Older rules gave the kit all that failed in its phases. A card that is read again takes its
decisions along. This is for those whose transcripts are gone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from retrofit_watch.runs.card import Card, fingerprint
from retrofit_watch.triage.store.documents import Decision


def inherited(
    cards: Iterable[Card], kit_cards: Iterable[Card], decisions_on: Mapping[str, Sequence[Decision]]
) -> dict[Card, list[Decision]]:
    """Give each of these cards the decisions on the kit's old cards with the same complaint."""
    old = [each for each in kit_cards if each.is_outdated and each.record in decisions_on]
    by_complaint: dict[str, list[Decision]] = {}
    for card in old:
        by_complaint.setdefault(card.fingerprint, []).extend(decisions_on[card.record])
    found = {}
    for card in cards if old else ():
        as_the_kits = fingerprint(old[0].skill, card.cause, card.summary, card.tool, card.input)
        if as_the_kits in by_complaint:
            found[card] = by_complaint[as_the_kits]
    return found
