"""Follows the calls that deal in secrets, and withholds the values in what they read or write."""

from __future__ import annotations

from retrofit_watch.system.jsonl import Json
from retrofit_watch.text import withholding
from retrofit_watch.text.secrets import by_call
from retrofit_watch.transcript import texts
from retrofit_watch.transcript.events import ToolCall, ToolResult

_WRITTEN = ("content", "old_string", "new_string")
_COMMANDS = ("command", "cmd")  # as any tool may call its arguments
_PLACES = ("file_path", "path", "paths", "glob", "file", "filename", "uri")
_TASKS = ("task_id", "bash_id", "file_path")  # by which a background call's output is fetched


class SecretCalls:
    def __init__(self) -> None:
        self._given: dict[str, str] = {}  # the command or the path, by the call's id
        self._tasks: set[str] = set()  # those of them that went on in the background

    def withhold(self, record: Json) -> list[str]:
        """Change a record in place, and return the values to hide elsewhere too."""
        values = []
        for block in texts.blocks(record):
            if block.get("type") == "tool_use":
                values += self._in_call(ToolCall(record, block))
            elif self._given and (result := ToolResult(record, block)).call_id in self._given:
                if result.task_id:
                    self._tasks.add(result.task_id)
                    continue
                given = self._given[result.call_id]
                block["content"], found = withholding.withhold_output(result.text, given)
                values += found
        return values

    def _in_call(self, call: ToolCall) -> list[str]:
        values: list[str] = []
        command, is_secret = call.command or _arguments(call, _COMMANDS), False
        given = command or _arguments(call, _PLACES) or call.tool
        if self._tasks:
            is_secret = any(each in _arguments(call, _TASKS) for each in self._tasks)
        # A project can be called `vault`, and hold nothing secret.
        within = given.replace(f"{call.cwd}/", "") if call.cwd else given
        if call.command and (">" in command or "|" in command):
            call.input["command"], values = withholding.withhold_in_command(command)
            given = call.input["command"]
        if is_secret or by_call.deals_in_secrets(within, bool(command)):
            self._given[call.id] = f"{given} {call.cwd}"
            for name in _WRITTEN:
                if type(text := call.input.get(name)) is str:
                    call.input[name], found = withholding.withhold_output(text, given)
                    values += found
        return values


def _arguments(call: ToolCall, names: tuple[str, ...]) -> str:
    return " ".join(str(call.input[name]) for name in names if name in call.input)
