"""Finds a skill that never loaded, because one of its load-time commands failed."""

from __future__ import annotations

from retrofit_watch.rules.failures import causes
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.transcript.failures import FailedResult


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card if the event is the failure of a command that a skill runs as it loads."""
    if not (run_event.matches and run_event.matches[0].reason is Reason.LOAD):
        return None
    command, output = FailedResult(run_event.text).failed_at_load
    cause, summary = causes.diagnose(FailedResult(f"Exit code 1\n{output}"), command)
    # A typed skill leaves no failed call, so the hook counts nothing.
    kind = CardKind.TOOL_ERROR if run_event.signal else CardKind.HIDDEN_FAILURE
    return CardDraft(run_event, kind, cause, run_event.text, run_event.matches[0], summary)
