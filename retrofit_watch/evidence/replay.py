"""A run's calls, with the two ends of each output: for a reader who sees what no rule can."""

from __future__ import annotations

from dataclasses import dataclass

from retrofit_watch.evidence.calls import input_of
from retrofit_watch.evidence.options import Options
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.transcript.events import ToolCall, ToolResult

MAX_CALLS = 40
MAX_CHARS = 500


@dataclass(frozen=True)
class Exchange:
    tool: str
    input: str
    output: str
    has_failed: bool


def of(transcript: str, source: Source, options: Options) -> list[Exchange]:
    """The first calls made while this was current, its subagents' too."""
    kits = [source.ref] if source.kind == "kit" else []
    walk = Walk(transcript, kits, lambda _: True, options.parse)
    waiting: dict[str, ToolCall] = {}
    found: list[Exchange] = []
    for event, _ in walk:
        options.pause()
        if type(event) is ToolCall and walk.tracker.current == source and not event.skill:
            waiting[event.id] = event
        elif type(event) is ToolResult and (call := waiting.pop(event.call_id, None)):
            texts = safe(input_of(call), MAX_CHARS), safe(event.text, MAX_CHARS).strip()
            found.append(Exchange(safe_line(call.tool), *texts, event.failed))
            if len(found) == MAX_CALLS:
                break
    return found
