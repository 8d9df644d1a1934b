"""Follows the calls that deal in secrets, and withholds the values in what they read or write."""

from __future__ import annotations

import re

from retrofit_watch.system.jsonl import Json
from retrofit_watch.text import withholding
from retrofit_watch.text.secrets import by_call
from retrofit_watch.transcript import texts
from retrofit_watch.transcript.events import ToolCall, ToolResult

# The names of the arguments in which any tool may have each kind of value.
_WRITTEN = ("content", "old_string", "new_string")
_COMMANDS = ("command", "cmd")
_PLACES = ("file_path", "path", "paths", "glob", "file", "filename", "uri")
_TASKS = ("task_id", "bash_id", "file_path")  # these fetch a background call's output
# The user's own `CLAUDE.md`, in their home folder, and a project's local one.
_PRIVATE_INSTRUCTIONS = re.compile(
    r"CLAUDE\.local\.md|(?:~|HOME\}?|/root|[/\\](?:home|Users)[/\\][^/\\]+)[/\\]\.claude[/\\]CLAUDE\.md"
)


class SecretCalls:
    """A tracker of one transcript's calls that deal in secrets, and of their results."""

    def __init__(self) -> None:
        self._inputs: dict[str, str] = {}  # each secret call's command or path, by the call's id
        self._tasks: set[str] = set()  # the ids of the background tasks that such calls started
        self._private: list[str] = []  # the ids of the calls that can show private instructions

    def withhold(self, record: Json) -> list[str]:
        """Take the secret values out of a record, in place. Return them, to be hidden elsewhere."""
        values = []
        for block in texts.message_blocks(record):
            if block.get("type") == "tool_use":
                values += self._withhold_in_call(ToolCall(record, block))
            elif self._private and block.get("tool_use_id") in self._private:
                block["content"] = "(private instructions, which are left out)"
            elif self._inputs:
                values += self._withhold_in_result(record, block)
        return values

    def _withhold_in_result(self, record: Json, block: Json) -> list[str]:
        """Take the values out of a block if it is the result of a secret call, and return them."""
        result = ToolResult(record, block)
        if result.call_id not in self._inputs:
            return []
        if result.task_id:
            self._tasks.add(result.task_id)
            return []
        call_input = self._inputs[result.call_id]
        block["content"], values = withholding.withhold_output(result.text, call_input)
        return values

    def _withhold_in_call(self, call: ToolCall) -> list[str]:
        """Take out and return the secret values that a call writes. Note a secret call's input."""
        values: list[str] = []
        command = call.command or _join_arguments(call, _COMMANDS)
        call_input = command or _join_arguments(call, _PLACES) or call.tool
        if "CLAUDE" in call_input and _PRIVATE_INSTRUCTIONS.search(call_input):
            self._private.append(call.id)
        reads_secret_task = False
        if self._tasks:
            task_names = _join_arguments(call, _TASKS)
            reads_secret_task = any(task in task_names for task in self._tasks)
        # A project can be called `vault` and hold nothing secret, so its own path is ignored.
        without_cwd = call_input.replace(f"{call.cwd}/", "") if call.cwd else call_input
        if call.command and (">" in command or "|" in command):
            call_input, values = withholding.withhold_in_command(command)
            call.input["command"] = call_input
        if reads_secret_task or by_call.deals_in_secrets(without_cwd, bool(command)):
            self._inputs[call.id] = f"{call_input} {call.cwd}"
            for name in _WRITTEN:
                if type(text := call.input.get(name)) is str:
                    call.input[name], written = withholding.withhold_output(text, call_input)
                    values += written
        return values


def _join_arguments(call: ToolCall, names: tuple[str, ...]) -> str:
    """Join, with spaces, the values of a call's arguments that have any of these names."""
    return " ".join(str(call.input[name]) for name in names if name in call.input)
