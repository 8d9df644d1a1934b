"""Finds a step that ran in the background and that, by the client's notice, failed."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import causes, fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.text.masking import clean, keep_ends
from retrofit_watch.transcript import file_reads
from retrofit_watch.transcript.events import TaskEnd
from retrofit_watch.transcript.failures import Cause, FailedResult

_CHECK_COMMAND = re.compile(r"test|spec\b|lint|check")


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for a failed background task, if it is tied to a skill's step or to a kit."""
    task_end = run_event.event
    assert isinstance(task_end, TaskEnd)
    if not task_end.has_failed:
        return None
    output = _find_task_output(run_event, task_end.task_id)
    # With no output to tell, a check that fails has most likely found a fault in the code.
    if not output and _CHECK_COMMAND.search(run_event.call.command):
        return None
    failure = FailedResult(f"Exit code {task_end.exit_status or 1}\n{output}")
    cause, summary = causes.diagnose(failure, call_inputs.describe_briefly(run_event.call))
    diagnosis = Diagnosis(run_event, cause, summary, output)
    fix = fixes.find(diagnosis)
    why = relevance.judge(diagnosis, fix)
    if not (isinstance(why, StepMatch) or why is Reason.KIT):
        return None
    text = f"{task_end.text}\n{output}".strip()
    return CardDraft(
        run_event, CardKind.HIDDEN_FAILURE, Cause.IN_BACKGROUND, text, why, summary, fix=fix
    )


def _find_task_output(run_event: RunEvent, task_id: str) -> str:
    """Return a background task's output if a later call read it; otherwise an empty string.

    The client's notice has none of the output.
    """
    if not task_id:
        return ""
    for later in run_event.later:
        if not later.signal and task_id in call_inputs.raw_text(later.call):
            return file_reads.without_line_numbers(clean(keep_ends(later.text)))
    return ""
