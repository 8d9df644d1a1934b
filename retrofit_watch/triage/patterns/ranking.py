"""Orders patterns by their evidence, so that the likeliest lesson comes first.

An entry, or a card, takes the place of its pattern.
"""

from __future__ import annotations

from enum import IntEnum

from retrofit_watch.triage.patterns.pattern import Pattern, Status

# Within a tier, these follow every other status, in this order.
_LATER = (Status.OLD_COPY, Status.FILED, Status.MENDED, Status.HOLDING)


class Tier(IntEnum):
    """The parts of the list of patterns, from the top."""

    CAME_BACK = 0
    GOOD_EVIDENCE = 1
    LITTLE_EVIDENCE = 2
    AT_REST = 3  # decided, filed, mended or holding
    NOISE = 4
    MUTED = 5


def tier_of(pattern: Pattern) -> Tier:
    """Return the part of the list that a pattern belongs in."""
    if pattern.status is Status.MUTED:
        return Tier.MUTED
    if pattern.is_far:
        return Tier.NOISE
    if pattern.status is Status.CAME_BACK:
        return Tier.CAME_BACK
    is_partly_decided = pattern.status is Status.DECIDED and pattern.has_undecided_cards
    if pattern.status.is_news or pattern.status is Status.OLD_COPY or is_partly_decided:
        return Tier.GOOD_EVIDENCE if pattern.has_good_evidence else Tier.LITTLE_EVIDENCE
    return Tier.AT_REST


def evidence_key(pattern: Pattern) -> tuple[int, ...]:
    """Return a key that sorts the patterns of one tier, those with the most evidence first."""
    lost_calls, _ = pattern.lost_calls_and_seconds
    return (
        _LATER.index(pattern.status) if pattern.status in _LATER else -1,
        -len(pattern.sessions),
        not pattern.is_tied,
        -sum(card.ended_the_run for card in pattern.originals),
        -lost_calls,
        *pattern.example.detail_rank,
    )


def sort_key(pattern: Pattern) -> tuple[object, ...]:
    """Return a pattern's place in the list: by tier, by evidence, and then the newest first."""
    return tier_of(pattern), evidence_key(pattern), -pattern.last_seen, pattern.id
