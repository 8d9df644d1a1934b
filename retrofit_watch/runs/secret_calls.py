"""Follows the calls that deal in secrets, and withholds the values in what they read or write."""

from __future__ import annotations

from retrofit_watch.system.jsonl import Json
from retrofit_watch.text import withholding
from retrofit_watch.transcript import texts
from retrofit_watch.transcript.events import ToolCall, ToolResult

_WRITTEN = ("content", "old_string", "new_string")


class SecretCalls:
    def __init__(self) -> None:
        self._given: dict[str, str] = {}  # the command or the path, by the call's id

    def withhold(self, record: Json) -> list[str]:
        """Change a record in place, and return the values to hide elsewhere too."""
        values = []
        for block in texts.blocks(record):
            if block.get("type") == "tool_use":
                values += self._in_call(ToolCall(record, block))
            elif self._given and (result := ToolResult(record, block)).call_id in self._given:
                given = self._given[result.call_id]
                block["content"], found = withholding.withheld(result.text, given, result.failed)
                values += found
        return values

    def _in_call(self, call: ToolCall) -> list[str]:
        given, values = call.command or call.path or call.tool, []
        if withholding.deals_in_secrets(given, bool(call.command)):
            self._given[call.id] = f"{given} {call.cwd}"
            for name in _WRITTEN:
                if type(text := call.input.get(name)) is str:
                    call.input[name], found = withholding.withheld(text, given, False)
                    values += found
        return values
