"""Finds the user's first request after a skill, or a runner's after a phase.

Such a request counts only once it recurs.
"""

from __future__ import annotations

from retrofit_watch.runs import user_requests
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.transcript.failures import Cause


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for the user's short first request after a skill, or for a runner's retry."""
    if run_event.is_copy:
        return None
    if run_event.retried_for:
        summary = f'Retried with "{run_event.retried_for}"'
        return CardDraft(
            run_event, CardKind.FOLLOW_UP, Cause.FOLLOW_UP, run_event.text, Reason.RETRY, summary
        )
    if not run_event.is_a_follow_up or len(run_event.text) > user_requests.MAX_CHARS:
        return None
    summary = f'You then ask "{run_event.text}"'
    return CardDraft(
        run_event, CardKind.FOLLOW_UP, Cause.FOLLOW_UP, run_event.text, Reason.FOLLOW_UP, summary
    )
