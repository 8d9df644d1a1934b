"""Orders entries, cards and patterns so that the likeliest lesson comes first."""

from __future__ import annotations

from enum import IntEnum

from retrofit_watch.runs.card import Card
from retrofit_watch.triage.patterns.pattern import Pattern, Status

_URGENCY = {
    Status.CAME_BACK: 0,
    Status.OLD_COPY: 2,
    Status.FILED: 3,
    Status.MENDED: 4,
    Status.HOLDING: 5,
}


class Tier(IntEnum):
    """The parts of the list of patterns, from the top."""

    CAME_BACK = 0
    GOOD_EVIDENCE = 1
    LITTLE_EVIDENCE = 2
    AT_REST = 3  # decided, filed, mended or holding
    NOISE = 4
    MUTED = 5


class Rank(IntEnum):
    """How likely an entry or a card is to hold a lesson, the likeliest first."""

    TIED_CAME_BACK = 0
    TIED = 1
    NEAR_CAME_BACK = 2
    NEAR_FIXED = 3
    NEAR = 4  # also the rank of an entry that has not been read, or cannot be
    FAR = 5
    NO_EVIDENCE = 6

    @property
    def is_hopeless(self) -> bool:
        """Whether there is no evidence that is near enough to the skill to hold a lesson."""
        return self >= Rank.FAR


def rank_of(card: Card, status: Status = Status.NEW) -> Rank:
    """Rank a card by how close it is to the skill, and by whether its pattern came back."""
    came_back = status is Status.CAME_BACK
    if card.is_tied:
        return Rank.TIED_CAME_BACK if came_back else Rank.TIED
    if card.is_far:
        return Rank.FAR
    if came_back:
        return Rank.NEAR_CAME_BACK
    return Rank.NEAR_FIXED if card.was_reworded else Rank.NEAR


def urgency(status: Status) -> int:
    """Return a sort key for a status, which is lowest for the most urgent."""
    return _URGENCY.get(status, 1)


def tier_of(pattern: Pattern) -> Tier:
    """Return the part of the list that a pattern belongs in."""
    if pattern.status is Status.MUTED:
        return Tier.MUTED
    if pattern.is_far:
        return Tier.NOISE
    if pattern.status is Status.CAME_BACK:
        return Tier.CAME_BACK
    if pattern.status.is_news or pattern.status is Status.OLD_COPY:
        return Tier.GOOD_EVIDENCE if pattern.has_good_evidence else Tier.LITTLE_EVIDENCE
    return Tier.AT_REST


def pattern_sort_key(pattern: Pattern) -> tuple[float, ...]:
    """Return a pattern's sort key: its tier, and then how much evidence it has."""
    lost_calls, lost_seconds = pattern.lost_calls_and_seconds
    return (
        tier_of(pattern),
        urgency(pattern.status),
        -len(pattern.sessions),
        rank_of(pattern.example),
        -sum(card.ended_the_run for card in pattern.originals),
        -lost_calls,
        -lost_seconds,
        -pattern.last_seen,
    )
