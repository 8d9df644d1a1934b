"""Says what a review will send and what it found, on screen and on the command line."""

from __future__ import annotations

import math

from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.batch import ReviewCounts
from retrofit_watch.triage.reviews.plan import ReviewPlan

MAX_REPOS = 8


def describe_plan(plan: ReviewPlan, tokens: int, budget: float, model: str) -> list[str]:
    """Return sentences on what a review will send, to whom, and how far the budget goes."""
    repos = plan.repos
    names = repos[:MAX_REPOS]
    if len(repos) > MAX_REPOS:
        names.append(f"{len(repos) - MAX_REPOS} more")
    sessions = count(len(plan.jobs), "session")
    if names:
        sessions += f" of {safe_line(', '.join(names), 600)}"
    coverage = _describe_coverage(plan, tokens, budget, model)
    sentences = [
        f"This sends {sessions} to {plan.recipient.name}, through your "
        f"own claude: about {round(tokens, -2):,} tokens, with secrets masked.",
        f"The budget of ${budget:.2f}, at list prices, {coverage}.",
    ]
    if other_providers := sorted(plan.other_providers):
        sentences.append(f"What you named was made with {', '.join(other_providers)} instead.")
    return sentences + describe_skipped(plan)


def _describe_coverage(plan: ReviewPlan, tokens: int, budget: float, model: str) -> str:
    """Say how many of the plan's sessions the budget is likely to pay for."""
    planned = len(plan.jobs)
    affordable = math.ceil(budget / past_requests.estimate_cost(tokens // planned, model))
    if affordable >= planned:
        return "should cover it" if planned == 1 else f"should cover all {planned}"
    return f"covers about {count(affordable, 'session')}, the likeliest lessons first"


def describe_skipped(plan: ReviewPlan) -> list[str]:
    """Return a sentence on how many sessions the plan skips and why, if it skips any."""
    reasons = ", ".join(f"{number} {reason.value}" for reason, number in plan.skipped.items())
    return [f"Skipped: {reasons}."] if reasons else []


def describe_progress(tally: ReviewCounts) -> str:
    """Say how many sessions have been reviewed so far, and at what cost."""
    return f"reviewed {tally.reviewed} of {tally.total} · ${tally.cost:.2f}"


def describe_outcome(tally: ReviewCounts) -> str:
    """Sum up a finished review: its cost, its findings, its failures and why it stopped."""
    sessions = f"{tally.reviewed} of {count(tally.total, 'session')}"
    findings = ""
    # A review that only failed must not read as if it had found no lessons.
    if tally.reviewed or tally.findings:
        findings = f": {count(len(tally.findings), 'finding')}"
    if tally.findings:
        findings += f", {sum(finding.is_tied for finding in tally.findings)} sure"
    sentences = [f"Reviewed {sessions} for ${tally.cost:.2f}{findings}."]
    if tally.dropped:
        sentences.append(f"Dropped {tally.dropped} that the session did not bear out.")
    if tally.failures:
        sentences.append(f"{count(len(tally.failures), 'request')} failed.")
    if tally.stopped_by:
        sentences.append(f"Stopped with {tally.left} left: {tally.stopped_by.rstrip('.')}.")
    return " ".join(sentences)
