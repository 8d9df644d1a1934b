"""Which rules look at which moment. The first to make a card has it."""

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
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.transcript.events import (
    Interrupt,
    LoadFailure,
    Prompt,
    Reply,
    TaskEnd,
    ToolResult,
)

_RULES: dict[type, list[Callable[[RunEvent], Card | None]]] = {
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


def card_at(run_event: RunEvent) -> Card | None:
    for find in _RULES.get(type(run_event.event), ()):
        if card := find(run_event):
            return card
    return None
