"""Finds an empty search for a file that the skill names, which the client calls no error."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import fixes
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import CardKind
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.transcript.events import ToolResult
from retrofit_watch.transcript.failures import Cause


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card if a search by name found no file at a path that a skill's step gives."""
    call = run_event.call
    result = run_event.event
    is_a_search = (
        call.finds_files_by_name and call.sought_path != call.path and run_event.is_in_task
    )
    if not (is_a_search and type(result) is ToolResult and result.found_no_files):
        return None
    diagnosis = Diagnosis(
        run_event, Cause.NOT_FOUND, f"no file is at {call.sought_path}", run_event.text
    )
    fix = fixes.find(diagnosis)
    why = relevance.judge(diagnosis, fix)
    if not isinstance(why, StepMatch):
        return None
    return CardDraft(
        run_event,
        CardKind.HIDDEN_FAILURE,
        diagnosis.cause,
        run_event.text,
        why,
        diagnosis.summary,
        fix=fix,
    )
