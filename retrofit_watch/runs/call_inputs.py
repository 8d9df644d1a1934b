"""A tool call's input, as one piece of text."""

from __future__ import annotations

import json
from typing import Any

from retrofit_watch.text.masking import safe_line, safe_session_line, safe_session_text
from retrofit_watch.transcript.events import ToolCall

MAX_CHARS = 2000
MAX_DEPTH = 8


def raw(call: ToolCall) -> str:
    """The shell command, the file path, or else compact JSON."""
    if found := call.command or call.file:
        return found
    return json.dumps(_masked(call.input), ensure_ascii=False, separators=(",", ":"))


def masked(call: ToolCall) -> str:
    return safe_session_text(raw(call), MAX_CHARS)


def brief(call: ToolCall) -> str:
    """A few safe words that name the call."""
    if call.command:
        return f"`{safe_session_line(call.command, 80)}`"
    return safe_session_line(short_path(call)) or safe_line(call.tool) or "a call"


def readable(call: ToolCall) -> str:
    """The whole input for a person: the command, or a `name: value` line for each argument."""
    if call.command:
        return f"$ {call.command}"
    shown = {name: short_path(call) if v == call.path else v for name, v in call.input.items()}
    return "\n".join(f"{name}: {_flat(value)}" for name, value in _masked(shown).items())


def short_path(call: ToolCall) -> str:
    return call.path.removeprefix(call.cwd + "/") if call.cwd else call.path


def _flat(value: Any) -> str:
    """As JSON, in which masking can tell a name from its value."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _masked(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Strings are masked before JSON escapes them: `\\nsk-…` no longer starts a word."""
    if isinstance(value, str):
        return safe_session_text(value, MAX_CHARS)
    if isinstance(value, (dict, list)) and depth == 0:
        return "…"
    if isinstance(value, dict):
        return {key: _masked(item, depth - 1) for key, item in value.items()}
    return [_masked(item, depth - 1) for item in value] if isinstance(value, list) else value
