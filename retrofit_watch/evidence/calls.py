"""A tool call's input, as one piece of text."""

from __future__ import annotations

import json
from typing import Any

from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.transcript.events import ToolCall


def input_of(call: ToolCall) -> str:
    """The Bash command, the file path, or else compact JSON."""
    return call.command or call.file or _compact(call.input)


def safe_input(call: ToolCall) -> str:
    return safe(input_of(call), 2000)


def subject_of(call: ToolCall | None) -> str:
    """A few safe words that name the call."""
    if call is None:
        return "a call"
    if call.command:
        return f"`{safe_line(call.command, 80)}`"
    return safe_line(_short_path(call)) or safe_line(call.tool)


def readable_input(call: ToolCall) -> str:
    """The whole input for a person: the command, or a `name: value` line for each argument."""
    if call.command:
        return f"$ {call.command}"
    shown = {name: _short_path(call) if v == call.path else v for name, v in call.input.items()}
    return "\n".join(f"{name}: {_flat(value)}" for name, value in _masked(shown, 8).items())


def _short_path(call: ToolCall) -> str:
    return call.path.removeprefix(call.cwd + "/") if call.cwd else call.path


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_flat(item)}" for name, item in value.items())
    return ", ".join(map(_flat, value)) if isinstance(value, list) else str(value)


def _compact(arguments: dict[str, Any]) -> str:
    return json.dumps(_masked(arguments, 8), ensure_ascii=False, separators=(",", ":"))


def _masked(value: Any, depth: int) -> Any:
    """Strings are masked before JSON escapes them: `\\nsk-…` no longer starts a word."""
    if isinstance(value, str):
        return safe(value, 2000)
    if isinstance(value, (dict, list)) and depth == 0:
        return "…"
    if isinstance(value, dict):
        return {key: _masked(item, depth - 1) for key, item in value.items()}
    return [_masked(item, depth - 1) for item in value] if isinstance(value, list) else value
