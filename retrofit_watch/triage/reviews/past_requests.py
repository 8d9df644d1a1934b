"""Remembers what earlier review requests cost, and which sessions' requests failed."""

from __future__ import annotations

import statistics
import time

from retrofit_watch.triage.store import cache

# Until a real cost is known, assume about the list price of a large model and a usual answer.
DOLLARS_A_TOKEN = 5e-6
DOLLARS_AN_ANSWER = 0.05

REMEMBERED_COSTS = 20
REMEMBERED_FAILURES = 5000


def estimate_cost(tokens: int, model: str) -> float:
    """Estimate a request's cost in dollars, from this model's latest requests if there are any."""
    if costs := _load_costs(model):
        return statistics.fmean(costs)
    return DOLLARS_AN_ANSWER + tokens * DOLLARS_A_TOKEN


def note_cost(dollars: float, model: str) -> None:
    """Remember what a request to this model cost."""
    costs = [*_load_costs(model), dollars]
    cache.put(f"costs of {model}", "", costs[-REMEMBERED_COSTS:], {})


def load_failure_times() -> dict[str, float]:
    """Return the time of each session's last failed request, by session id."""
    return cache.get("failed reviews", "") or {}


def note_failure(session: str) -> None:
    """Remember that a session's request has just failed."""
    failed_at = {**load_failure_times(), session: time.time()}
    oldest_first = sorted(failed_at.items(), key=lambda item: item[1])
    cache.put("failed reviews", "", dict(oldest_first[-REMEMBERED_FAILURES:]), {})


def _load_costs(model: str) -> list[float]:
    """Return the remembered costs of this model's requests, the oldest first."""
    return cache.get(f"costs of {model}", "") or []
