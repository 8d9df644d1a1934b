"""What skills and patterns cost, in words."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.runs.cost import TypicalCost, total
from retrofit_watch.runs.session import Run, costs_by_session
from retrofit_watch.text import amounts
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.views.skill_page import StartCounts


def of_a_run(typical: TypicalCost) -> str:
    tokens = amounts.tokens(typical.tokens)
    return " and ".join(
        filter(None, (tokens and f"{tokens} tokens", amounts.duration(typical.seconds)))
    )


def in_all(runs: Sequence[Run]) -> str:
    cost = total(costs_by_session(runs))
    return of_a_run(TypicalCost(cost.tokens.total if cost.tokens else None, cost.seconds, 0))


def lost(pattern: Pattern) -> str:
    calls, seconds = pattern.lost
    return f"cost {count(calls, 'call')}, {amounts.duration(seconds)}" if calls else ""


def of_mend(pattern: Pattern) -> list[str]:
    """Nothing, unless both sides are known."""
    before, since = pattern.typical_before, pattern.typical_since
    if not (before and since and before.runs and since.runs):
        return []
    if before.tokens is None or since.tokens is None:  # compare like with like
        before, since = (TypicalCost(None, each.seconds, each.runs) for each in (before, since))
    sides = (f"{of_a_run(each)} ({count(each.runs, 'run')})" for each in (before, since))
    return ["A typical run took {} before the mend, and {} since.".format(*sides)]


def starts(counts: StartCounts) -> str:
    """Say how its runs began."""
    parts = (
        (counts.typed, "typed by you"),
        (counts.headless, "headless"),
        (counts.chosen, "chosen by the model"),
    )
    return ", ".join(f"{number} {how}" for number, how in parts if number)
