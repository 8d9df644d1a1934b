"""A stretch of a transcript for a person, or a model, to read."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from retrofit_watch import UserError
from retrofit_watch.runs import call_inputs, session_secrets
from retrofit_watch.system import disk, paths
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.text.masking import safe_session_line, safe_session_text
from retrofit_watch.transcript import events
from retrofit_watch.transcript.events import Event, ToolCall, ToolResult
from retrofit_watch.transcript.reader import TranscriptReader

MESSAGES_EACH_SIDE = 20
LINES_PARSED_BEFORE = 1000


@dataclass(frozen=True)
class Message:
    line: int
    role: str  # user, assistant, skill, call, result or error
    heading: str
    text: str


def around(file: str, line: int, pause: Pause = never_pause) -> list[Message]:
    """Read the messages before and after a line of a transcript file, masked."""

    def is_near_enough(_line: bytes) -> bool:
        return reader.line >= line - LINES_PARSED_BEFORE

    reader = TranscriptReader(
        file, parse=session_secrets.hiding_parser(file, pause), wanted=is_near_enough
    )
    before: deque[tuple[int, Event]] = deque(maxlen=MESSAGES_EACH_SIDE)
    after: list[tuple[int, Event]] = []
    try:
        for event in reader:
            if not isinstance(event, events.Notice):
                (before if reader.line < line else after).append((reader.line, event))
            if len(after) > MESSAGES_EACH_SIDE:
                break
    except OSError as error:
        raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
    return [
        _message(number, event, 8000 if number == line or type(event) is events.SkillText else 1200)
        for number, event in (*before, *after)
    ]


def _message(line: int, event: Event, limit: int) -> Message:
    role, heading, text = _describe(event)
    return Message(line, role, safe_session_line(heading), safe_session_text(text, limit).strip())


def _describe(event: Event) -> tuple[str, str, str]:
    if isinstance(event, ToolCall):
        return "call", event.tool, call_inputs.readable(event)
    if isinstance(event, ToolResult):
        return ("error", "Failed", event.text) if event.failed else ("result", "Result", event.text)
    if isinstance(event, events.SkillText):
        return "skill", f"Skill {paths.base_name(event.folder)} loaded", event.text
    if isinstance(event, events.SlashCommand):
        return "user", "User", f"/{event.name} {event.args}"
    if isinstance(event, events.Reply):
        return "assistant", "Claude", event.text
    if isinstance(event, events.LoadFailure):
        return "error", "Failed to load", event.text
    assert isinstance(event, (events.Prompt, events.Interrupt))
    return "user", "User", event.text
