"""A step ran in the background, and the client's notice says that it failed."""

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

_CHECKS = re.compile(r"test|spec\b|lint|check")


def find(run_event: RunEvent) -> CardDraft | None:
    end = run_event.event
    assert isinstance(end, TaskEnd)
    if not end.has_failed:
        return None
    output = _output(run_event, end.task_id)
    # With no output to tell, a check that fails has most likely found a fault in the code.
    if not output and _CHECKS.search(run_event.call.command):
        return None
    failure = FailedResult(f"Exit code {end.exit_status or 1}\n{output}")
    cause, summary = causes.diagnose(failure, call_inputs.brief(run_event.call))
    found = Diagnosis(run_event, cause, summary, output)
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if not (isinstance(why, StepMatch) or why is Reason.KIT):
        return None
    text = f"{end.text}\n{output}".strip()
    return CardDraft(
        run_event, CardKind.HIDDEN_FAILURE, Cause.IN_BACKGROUND, text, why, summary, fix=fix
    )


def _output(run_event: RunEvent, task: str) -> str:
    """The notice has none of it, but the agent may go on to read it."""
    readings = (
        e for e in run_event.later if task and not e.signal and task in call_inputs.raw(e.call)
    )
    text = next((clean(keep_ends(each.text)) for each in readings), "")
    return file_reads.without_line_numbers(text)
