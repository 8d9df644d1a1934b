"""Describes what skills and patterns cost."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.runs.cost import TypicalCost, add_up
from retrofit_watch.runs.session import Run, costs_by_session
from retrofit_watch.text import amounts
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.views.skill_page import StartCounts


def format_run_cost(typical: TypicalCost) -> str:
    """Format the known parts of a run's cost, such as "12k tokens and 3m05s"."""
    parts = []
    if tokens := amounts.tokens(typical.tokens):
        parts.append(f"{tokens} tokens")
    if duration := amounts.duration(typical.seconds):
        parts.append(duration)
    return " and ".join(parts)


def format_total_cost(runs: Sequence[Run]) -> str:
    """Format the total tokens and time of the runs."""
    cost = add_up(costs_by_session(runs))
    return format_run_cost(TypicalCost(cost.tokens.total if cost.tokens else None, cost.seconds, 0))


def describe_waste(pattern: Pattern) -> str:
    """Say how many calls and how much time a pattern wasted, or return "" if it wasted no call."""
    calls, seconds = pattern.lost_calls_and_seconds
    return f"cost {count(calls, 'call')}, {amounts.duration(seconds)}" if calls else ""


def describe_starts(counts: StartCounts) -> str:
    """Say how a skill's runs were started, such as "3 typed by you, 1 headless"."""
    parts = (
        (counts.typed, "typed by you"),
        (counts.headless, "headless"),
        (counts.chosen, "chosen by the model"),
    )
    return ", ".join(f"{number} {how}" for number, how in parts if number)
