"""What earlier requests have shown: what one costs, and which sessions' requests failed."""

from __future__ import annotations

import statistics
import time

from retrofit_watch.triage.store import cache

# Until a request has shown better: about the list price of a large model, and a usual answer.
DOLLARS_A_TOKEN, DOLLARS_AN_ANSWER = 5e-6, 0.05
REMEMBERED_COSTS, REMEMBERED_FAILURES = 20, 5000


def cost_of(tokens: int, model: str) -> float:
    """Estimate a request's cost in dollars, by the latest of this model if there are any."""
    if known := _costs(model):
        return statistics.fmean(known)
    return DOLLARS_AN_ANSWER + tokens * DOLLARS_A_TOKEN


def note_cost(dollars: float, model: str) -> None:
    cache.put(f"costs of {model}", "", [*_costs(model), dollars][-REMEMBERED_COSTS:], {})


def failures() -> dict[str, float]:
    """Give the time of each session's last failed request."""
    return cache.get("failed reviews", "") or {}


def note_failure(session: str) -> None:
    latest = sorted({**failures(), session: time.time()}.items(), key=lambda each: each[1])
    cache.put("failed reviews", "", dict(latest[-REMEMBERED_FAILURES:]), {})


def _costs(model: str) -> list[float]:
    return cache.get(f"costs of {model}", "") or []
