"""Finds a call that returned an error."""

from __future__ import annotations

from retrofit_watch.rules import interrupts
from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import fixes
from retrofit_watch.rules.failures.diagnosis import diagnose_error
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.signals.tracker import TOOL_ERROR
from retrofit_watch.transcript.failures import Cause, FailedResult


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for a call that returned an error, with its cause and any fix that followed."""
    if run_event.signal != TOOL_ERROR:
        return None
    diagnosis = diagnose_error(run_event)
    fix = fixes.find(diagnosis)
    why = relevance.judge(diagnosis, fix)
    summary = diagnosis.summary
    if diagnosis.cause is Cause.REFUSED:
        words = FailedResult(diagnosis.output).users_words
        why, summary = interrupts.explain_stop(run_event, why, summary, words)
    is_noise = diagnosis.cause is Cause.TOOL_MECHANICS and why is Reason.NOISE
    return CardDraft(
        run_event,
        CardKind.TOOL_ERROR,
        diagnosis.cause,
        run_event.text,
        why,
        summary,
        fix=fix,
        noise=is_noise,
        failed_part=diagnosis.failed_part,
    )
