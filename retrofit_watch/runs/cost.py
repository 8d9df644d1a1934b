"""Describes what runs cost, in tokens and in time. There is no table of prices."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class Tokens:
    """The numbers of tokens that some requests used, by kind."""

    input: int
    output: int
    cache_read: int
    cache_write: int

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Cost:
    """The tokens and the time that a run took. None means unknown, which is not zero."""

    tokens: Optional[Tokens] = None
    seconds: Optional[float] = None

    @property
    def size(self) -> tuple[int, float]:
        """A sort key that orders costs by tokens, and then by time."""
        return self.tokens.total if self.tokens else 0, self.seconds or 0


@dataclass(frozen=True)
class TypicalCost:
    """The median cost of a run, with the number of runs that it was taken over."""

    tokens: Optional[int]
    seconds: Optional[float]
    runs: int


def add_up(costs: Iterable[Cost]) -> Cost:
    """Add up the costs. The tokens or the time stay None if none of the costs has them."""
    costs = list(costs)
    counts = [cost.tokens for cost in costs if cost.tokens]
    seconds = [cost.seconds for cost in costs if cost.seconds is not None]
    tokens = None
    if counts:
        tokens = Tokens(
            input=sum(count.input for count in counts),
            output=sum(count.output for count in counts),
            cache_read=sum(count.cache_read for count in counts),
            cache_write=sum(count.cache_write for count in counts),
        )
    return Cost(tokens, sum(seconds) if seconds else None)


def median_cost(costs: Iterable[Cost]) -> TypicalCost:
    """Return the median tokens and the median time of the costs that have them."""
    costs = list(costs)
    tokens = [cost.tokens.total for cost in costs if cost.tokens]
    seconds = [cost.seconds for cost in costs if cost.seconds is not None]
    return TypicalCost(
        round(statistics.median(tokens)) if tokens else None,
        statistics.median(seconds) if seconds else None,
        len(tokens or seconds),
    )
