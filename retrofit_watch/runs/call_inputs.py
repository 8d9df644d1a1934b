"""Turns a tool call's input into one piece of text."""

from __future__ import annotations

import json
from typing import Any

from retrofit_watch.system.paths import base_name
from retrofit_watch.text.masking import safe_line, safe_session_line, safe_session_text
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall

MAX_CHARS = 2000
MAX_DEPTH = 8


def raw_text(call: ToolCall) -> str:
    """Return a call's shell command or file path, unmasked, or else its input as masked JSON."""
    if text := call.command or call.file:
        return text
    return json.dumps(_mask_strings(call.input), ensure_ascii=False, separators=(",", ":"))


def masked_text(call: ToolCall) -> str:
    """Return a call's input as one text, masked and clipped."""
    return safe_session_text(raw_text(call), MAX_CHARS)


def describe_briefly(call: ToolCall) -> str:
    """Return a few masked words that name a call: its command, its path or its tool."""
    if call.command:
        return f"`{safe_session_line(call.command, 80)}`"
    return safe_session_line(short_path(call)) or safe_line(call.tool) or "a call"


def aim_of(segment: Segment) -> tuple[str, ...]:
    """Return the segment's program and up to two subcommands, such as `("gh", "pr", "view")`."""
    aim = [base_name(segment.program)]
    arguments = segment.words[1:]
    while len(arguments) > 2 and arguments[0] in ("-C", "-c"):
        arguments = arguments[2:]
    for word in arguments[:2]:
        if not word.replace("-", "").isalpha() or word.startswith("-"):
            break
        aim.append(word)
    return tuple(aim)


def format_for_reading(call: ToolCall) -> str:
    """Format a call's input for a person: the command, or a `name: value` line an argument."""
    if call.command:
        return f"$ {call.command}"
    arguments = {
        name: short_path(call) if value == call.path else value
        for name, value in call.input.items()
    }
    lines = [f"{name}: {_format_value(value)}" for name, value in _mask_strings(arguments).items()]
    return "\n".join(lines)


def short_path(call: ToolCall) -> str:
    """Return a call's path, relative to the working directory if it lies inside it."""
    return call.path.removeprefix(call.cwd + "/") if call.cwd else call.path


def _format_value(value: Any) -> str:
    """Return a string as it is, and any other value as JSON.

    In JSON, masking can tell a name from its value.
    """
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _mask_strings(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Mask and clip every string in a JSON value, and cut off what is nested beyond `depth`.

    Strings must be masked before JSON escapes them, as in `\\nsk-…` the key starts no word.
    """
    if isinstance(value, str):
        return safe_session_text(value, MAX_CHARS)
    if isinstance(value, (dict, list)) and depth == 0:
        return "…"
    if isinstance(value, dict):
        return {key: _mask_strings(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask_strings(item, depth - 1) for item in value]
    return value
