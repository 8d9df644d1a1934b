"""Finds a command that failed but exited 0, as a pipeline has the status of its last command."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis, diagnose_output
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import Cause


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for a command of the skill or its task that exited 0 but printed an error."""
    if run_event.is_in_background or not (run_event.matches or run_event.is_in_task):
        return None
    diagnosis = diagnose_output(run_event)
    if diagnosis is None:
        return None
    fix = fixes.find(diagnosis)
    why = relevance.judge(diagnosis, fix)
    is_tied = isinstance(why, StepMatch) or why is Reason.KIT
    if is_tied or (why is Reason.OWN_TASK and _is_clear_failure(diagnosis)):
        kind = CardKind.HIDDEN_FAILURE
        return CardDraft(
            run_event,
            kind,
            diagnosis.cause,
            run_event.text,
            why,
            diagnosis.summary,
            fix=fix,
            failed_part=diagnosis.failed_part,
        )
    return None


def _is_clear_failure(diagnosis: Diagnosis) -> bool:
    """Tell whether a command was itself wrong, or did nothing but fail.

    Only such a command counts when nothing ties it to the skill.
    """
    if diagnosis.cause is Cause.USAGE or diagnosis.is_missing_program_error:
        return True
    summary = diagnosis.summary
    is_only_a_fatal_error = diagnosis.output.strip() == summary and summary.startswith("fatal")
    return is_only_a_fatal_error or "HTTP 404" in summary
