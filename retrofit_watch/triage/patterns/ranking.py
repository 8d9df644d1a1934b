"""Orders entries, cards and patterns so that the likeliest lesson comes first."""

from __future__ import annotations

from enum import IntEnum

from retrofit_watch.runs.card import Card, Relevance
from retrofit_watch.triage.patterns.pattern import Pattern, Status

_URGENCY = {
    Status.CAME_BACK: 0,
    Status.OLD_COPY: 2,
    Status.FILED: 3,
    Status.MENDED: 4,
    Status.HOLDING: 5,
}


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


def pattern_sort_key(pattern: Pattern) -> tuple[float, ...]:
    """Return a pattern's sort key. Recurrence raises it only among equally relevant patterns."""
    lost_calls, lost_seconds = pattern.lost_calls_and_seconds
    return (
        pattern.status is Status.MUTED,
        list(Relevance).index(pattern.relevance),
        urgency(pattern.status),
        -len(pattern.sessions),
        rank_of(pattern.example),
        -lost_calls,
        -lost_seconds,
        -pattern.last_seen,
    )
