"""The messages around one line of a transcript."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from retrofit_watch import Problem
from retrofit_watch.evidence.calls import readable_input
from retrofit_watch.evidence.options import Options
from retrofit_watch.system import disk, paths
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.transcript.events import (
    Command,
    Event,
    Interrupt,
    LoadFailure,
    Notice,
    Prompt,
    Reply,
    SkillText,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.reader import Reader

MESSAGES_EACH_SIDE = 20
LINES_PARSED_BEFORE = 1000


@dataclass(frozen=True)
class Message:
    line: int
    role: str  # user, assistant, skill, call, result or error
    heading: str
    text: str


def around(file: str, line: int, options: Options) -> list[Message]:
    def wanted(_line: bytes) -> bool:
        options.pause()
        return reader.line >= line - LINES_PARSED_BEFORE

    reader = Reader(file, parse=options.parse, wanted=wanted)
    before: deque[tuple[int, Event]] = deque(maxlen=MESSAGES_EACH_SIDE)
    after: list[tuple[int, Event]] = []
    try:
        for event in reader:
            if not isinstance(event, Notice):
                (before if reader.line < line else after).append((reader.line, event))
            if len(after) > MESSAGES_EACH_SIDE:
                break
    except OSError as error:
        raise Problem(f"cannot read the transcript: {disk.explain(error)}") from None
    messages = []
    for number, event in (*before, *after):
        role, heading, text = _describe(event)
        limit = 8000 if number == line or role == "skill" else 1200
        messages.append(Message(number, role, safe_line(heading), safe(text, limit).strip()))
    return messages


def _describe(event: Event) -> tuple[str, str, str]:
    if isinstance(event, ToolCall):
        return "call", event.tool, readable_input(event)
    if isinstance(event, ToolResult):
        return ("error", "Failed", event.text) if event.failed else ("result", "Result", event.text)
    if isinstance(event, SkillText):
        return "skill", f"Skill {paths.base_name(event.folder)} loaded", event.text
    if isinstance(event, Command):
        return "user", "User", f"/{event.name} {event.args}"
    if isinstance(event, Reply):
        return "assistant", "Claude", event.text
    if isinstance(event, LoadFailure):
        return "error", "Failed to load", event.text
    assert isinstance(event, (Prompt, Interrupt))
    return "user", "User", event.text
