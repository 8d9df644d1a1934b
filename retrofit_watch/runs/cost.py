"""What runs cost, in tokens and in time. There is no table of prices."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class Tokens:
    input: int
    output: int
    cache_read: int
    cache_write: int

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Cost:
    """None is what the transcript does not say, which is not zero."""

    tokens: Optional[Tokens] = None
    seconds: Optional[float] = None

    @property
    def size(self) -> tuple[int, float]:
        return self.tokens.total if self.tokens else 0, self.seconds or 0


@dataclass(frozen=True)
class TypicalCost:
    """The median of a run, with the number of runs that it was taken over."""

    tokens: Optional[int]
    seconds: Optional[float]
    runs: int


def total(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    tokens = [vars(each.tokens).values() for each in costs if each.tokens]
    seconds = [each.seconds for each in costs if each.seconds is not None]
    return Cost(
        Tokens(*map(sum, zip(*tokens))) if tokens else None, sum(seconds) if seconds else None
    )


def typical(costs: Iterable[Cost]) -> TypicalCost:
    costs = list(costs)
    tokens = [each.tokens.total for each in costs if each.tokens]
    seconds = [each.seconds for each in costs if each.seconds is not None]
    return TypicalCost(
        round(statistics.median(tokens)) if tokens else None,
        statistics.median(seconds) if seconds else None,
        len(tokens or seconds),
    )
