"""Reads a stretch of a transcript as messages, for a person or a model."""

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
MAX_CHARS = 1200
MAX_CHARS_OF_KEY_MESSAGE = 8000  # for the line that was asked for, and for a skill's text


@dataclass(frozen=True)
class Message:
    """One event of a transcript, masked and ready to be shown."""

    line: int
    role: str  # user, assistant, skill, call, result or error
    heading: str
    text: str


def read_around(file: str, line: int, pause: Pause = never_pause) -> list[Message]:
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
            if isinstance(event, events.Notice):
                continue
            if reader.line < line:
                before.append((reader.line, event))
            else:
                after.append((reader.line, event))
            if len(after) > MESSAGES_EACH_SIDE:
                break
    except OSError as error:
        raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
    messages = []
    for number, event in (*before, *after):
        is_key_message = number == line or type(event) is events.SkillText
        limit = MAX_CHARS_OF_KEY_MESSAGE if is_key_message else MAX_CHARS
        messages.append(_make_message(number, event, limit))
    return messages


def _make_message(line: int, event: Event, limit: int) -> Message:
    """Make a masked message of an event, with its text clipped to `limit` characters."""
    role, heading, text = _describe(event)
    return Message(line, role, safe_session_line(heading), safe_session_text(text, limit).strip())


def _describe(event: Event) -> tuple[str, str, str]:
    """Return an event's role, heading and text."""
    if isinstance(event, ToolCall):
        return "call", event.tool, call_inputs.format_for_reading(event)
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
