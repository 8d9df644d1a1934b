"""A search for a file that the skill gives found nothing, which the client calls no error."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Card, CardKind
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.failures import Cause


def find(run_event: RunEvent) -> Card | None:
    call = run_event.call
    is_a_search = call.tool == "Glob" and call.sought != call.path and run_event.is_in_task
    if not (is_a_search and run_event.text.startswith("No files found")):
        return None
    found = Diagnosis(run_event, Cause.NOT_FOUND, f"no file is at {call.sought}", run_event.text)
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if not isinstance(why, StepMatch):
        return None
    return run_event.card(
        CardKind.HIDDEN_FAILURE, found.cause, run_event.text, why, found.summary, fix=fix
    )
