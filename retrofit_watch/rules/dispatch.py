"""Says which rules look at which kind of event. The first rule to draft a card has the event."""

from __future__ import annotations

from collections.abc import Callable

from retrofit_watch.rules import (
    background_failures,
    failed_calls,
    failed_loads,
    filled_in_arguments,
    hidden_failures,
    interrupts,
    missing_files,
    narration,
    objections,
)
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.transcript.events import (
    Interrupt,
    LoadFailure,
    Prompt,
    Reply,
    TaskEnd,
    ToolResult,
)

_RULES: dict[type, list[Callable[[RunEvent], CardDraft | None]]] = {
    ToolResult: [
        failed_loads.find,
        filled_in_arguments.find,
        failed_calls.find,
        hidden_failures.find,
        missing_files.find,
    ],
    TaskEnd: [background_failures.find],
    LoadFailure: [failed_loads.find],
    Interrupt: [interrupts.find],
    Prompt: [objections.find],
    Reply: [narration.find],
}


def find_card(run_event: RunEvent, with_far: bool) -> CardDraft | None:
    """Run the rules on an event. Without `with_far`, skip those that could only give a far card."""
    kind = type(run_event.event)
    if kind is Reply and not (with_far or narration.may_be_near(run_event)):
        return None
    for find in _RULES.get(kind, ()):
        if draft := find(run_event):
            return draft
    return None
