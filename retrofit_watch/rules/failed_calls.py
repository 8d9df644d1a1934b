"""A call that returned an error."""

from __future__ import annotations

from retrofit_watch.rules import interrupts
from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import diagnosis, fixes
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.signals.tracker import TOOL_ERROR
from retrofit_watch.transcript.failures import Cause, FailedResult


def find(run_event: RunEvent) -> CardDraft | None:
    if run_event.signal != TOOL_ERROR:
        return None
    found = diagnosis.diagnose_error(run_event)
    fix = fixes.find(found)
    why, summary = relevance.judge(found, fix), found.summary
    if found.cause is Cause.REFUSED:
        words = FailedResult(found.output).users_words
        why, summary = interrupts.explained(run_event, why, summary, words)
    is_noise = found.cause is Cause.TOOL_MECHANICS and why is Reason.NOISE
    return CardDraft(
        run_event,
        CardKind.TOOL_ERROR,
        found.cause,
        run_event.text,
        why,
        summary,
        fix=fix,
        noise=is_noise,
    )
