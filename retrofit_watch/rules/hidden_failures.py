"""A command that went wrong and exited 0: a pipeline has the status of its last command."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import diagnosis, fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import Cause


def find(run_event: RunEvent) -> CardDraft | None:
    if run_event.is_in_background or not (run_event.matches or run_event.is_in_task):
        return None
    found = diagnosis.diagnose_output(run_event)
    if found is None:
        return None
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if (
        isinstance(why, StepMatch)
        or why is Reason.KIT
        or (why is Reason.OWN_TASK and _is_wrong(found))
    ):
        kind = CardKind.HIDDEN_FAILURE
        return CardDraft(run_event, kind, found.cause, run_event.text, why, found.summary, fix=fix)
    return None


def _is_wrong(found: Diagnosis) -> bool:
    """With no tie, only a command that was itself wrong, or that did nothing but fail, counts."""
    is_wrong = found.cause is Cause.USAGE or found.is_missing_program_error
    is_all = found.output.strip() == found.summary and found.summary.startswith("fatal")
    return is_wrong or is_all or "HTTP 404" in found.summary
