"""What a review will send, and what came of it: the same on screen and on the command line."""

from __future__ import annotations

import math

from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.batch import ReviewCounts
from retrofit_watch.triage.reviews.plan import ReviewPlan

MAX_REPOS = 8


def to_be_sent(plan: ReviewPlan, tokens: int, budget: float, model: str) -> list[str]:
    repos = plan.repos
    more = [f"{len(repos) - MAX_REPOS} more"] if len(repos) > MAX_REPOS else []
    of = f" of {safe_line(', '.join(repos[:MAX_REPOS] + more), 600)}" if repos else ""
    sentences = [
        f"This sends {count(len(plan.jobs), 'session')}{of} to {plan.recipient.name}, through your "
        f"own claude: about {round(tokens, -2):,} tokens, with secrets masked.",
        f"The budget of ${budget:.2f}, at list prices, {_covers(plan, tokens, budget, model)}.",
    ]
    if others := sorted(plan.other_providers):
        sentences.append(f"What you named was made with {', '.join(others)} instead.")
    return sentences + skipped(plan)


def _covers(plan: ReviewPlan, tokens: int, budget: float, model: str) -> str:
    sessions = math.ceil(budget / past_requests.cost_of(tokens // len(plan.jobs), model))
    if sessions >= len(plan.jobs):
        return f"should cover {'it' if len(plan.jobs) == 1 else f'all {len(plan.jobs)}'}"
    return f"covers about {count(sessions, 'session')}, the likeliest lessons first"


def skipped(plan: ReviewPlan) -> list[str]:
    reasons = ", ".join(f"{number} {why.value}" for why, number in plan.skipped.items())
    return [f"Skipped: {reasons}."] if reasons else []


def progress(tally: ReviewCounts) -> str:
    return f"reviewed {tally.reviewed} of {tally.total} · ${tally.cost:.2f}"


def outcome(tally: ReviewCounts) -> str:
    """With a failure, it never reads as if there were no lessons."""
    sessions = f"{tally.reviewed} of {count(tally.total, 'session')}"
    sure = sum(each.is_tied for each in tally.findings)
    found = f": {count(len(tally.findings), 'finding')}" + f", {sure} sure" * bool(tally.findings)
    found *= bool(tally.reviewed or tally.findings)
    sentences = [f"Reviewed {sessions} for ${tally.cost:.2f}{found}."]
    if tally.dropped:
        sentences.append(f"Dropped {tally.dropped} that the session did not bear out.")
    if tally.failures:
        sentences.append(f"{count(len(tally.failures), 'request')} failed.")
    if tally.stopped_by:
        sentences.append(f"Stopped with {tally.left} left: {tally.stopped_by.rstrip('.')}.")
    return " ".join(sentences)
