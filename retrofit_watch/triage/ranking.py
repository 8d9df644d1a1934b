"""The order of entries, cards and patterns: the likeliest lesson first."""

from __future__ import annotations

from enum import IntEnum

from retrofit_watch.evidence.model import How, Point, Relevance
from retrofit_watch.triage.model import Status

_CLOSENESS = {relevance: index for index, relevance in enumerate(Relevance)}
_URGENCY = {Status.CAME_BACK: 0, Status.OLD_COPY: 2, Status.MENDED: 3, Status.HOLDING: 4}


class Rank(IntEnum):
    """How likely an entry or a card is to hold a lesson, the likeliest first."""

    TIED_CAME_BACK = 0
    TIED = 1
    NEAR_CAME_BACK = 2
    NEAR_FIXED = 3
    NEAR = 4  # also what has not been read, or cannot be
    FAR = 5
    NO_EVIDENCE = 6

    @property
    def is_hopeless(self) -> bool:
        return self >= Rank.FAR


def rank_of(point: Point, status: Status = Status.NEW) -> Rank:
    came_back = status is Status.CAME_BACK
    if point.relevance is Relevance.TIED:
        return Rank.TIED_CAME_BACK if came_back else Rank.TIED
    if point.relevance is Relevance.FAR:
        return Rank.FAR
    if came_back:
        return Rank.NEAR_CAME_BACK
    was_fixed = point.fix and point.fix.how is How.CHANGED
    return Rank.NEAR_FIXED if was_fixed else Rank.NEAR


def urgency(status: Status) -> int:
    return _URGENCY.get(status, 1)


def merit(point: Point, status: Status = Status.NEW) -> tuple[int, ...]:
    """Sorts the card that tells the most first."""
    return rank_of(point, status), point.blame is None, point.fix is None, point.copied


def of_pattern(
    example: Point, status: Status, sessions: int, last_seen: float
) -> tuple[float, ...]:
    """Recurrence raises a pattern only within its relevance."""
    return (
        status is Status.MUTED,
        _CLOSENESS[example.relevance],
        urgency(status),
        -sessions,
        rank_of(example),
        -last_seen,
    )
