"""Reads the log of a headless run, `stream-json` or the GitHub Action's array, as a transcript."""

from __future__ import annotations

import io
import json
from typing import BinaryIO

from retrofit_watch import UserError
from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.jsonl import Json

MAX_BYTES = 100 << 20
BLIND_SPOT = (
    "a log has no text of a skill that was typed as /name or loaded in a subagent, "
    "so those runs are missing from it"
)


class HeadlessLog:
    """The log of a headless run, converted in memory to the lines of a transcript.

    A line of a stream keeps its number. A message of an array is numbered by its place in it.
    """

    def __init__(self, path: str) -> None:
        messages = _parse_messages(path, disk.read_bytes(path, MAX_BYTES))
        self.session = ""  # the first session id that the log gives
        self._cwd = ""
        self.is_cut_short = _ends_mid_message(messages)
        self._lines = [
            jsonl.dump(self._to_record(message)) if isinstance(message, dict) else message
            for message in messages
        ]

    def open(self, _path: str) -> BinaryIO:
        """Open the converted lines as a file. The path is ignored, so this can be an `opener`."""
        return io.BytesIO(b"\n".join(self._lines))

    def _to_record(self, message: Json) -> Json:
        """Convert a log's message to a transcript's record, noting its session and folder."""
        self.session = self.session or jsonl.text(message, "session_id")
        self._cwd = jsonl.text(message, "cwd") or self._cwd
        if message.get("type") == "result" and "_max_" in jsonl.text(message, "subtype"):
            return {"type": "attachment", "attachment": {"type": "max_turns_reached"}}
        return {
            **message,
            # A log's count of a message's output tokens is only a placeholder.
            "message": {**jsonl.mapping(message, "message"), "usage": None},
            "sessionId": self.session,
            "cwd": self._cwd,
            "entrypoint": "sdk-cli",
            "isMeta": message.get("isSynthetic") is True,
            "isSidechain": bool(message.get("parent_tool_use_id")),
        }


def is_log(path: str) -> bool:
    """Tell whether a file is the log of a headless run, rather than a transcript.

    A log spells the key of the session's id as no transcript's message does.
    """
    with disk.open_regular(path) as file:
        start = jsonl.decode_text(file.read(1 << 16))
    return '"session_id"' in start and '"sessionId"' not in start


def _parse_messages(path: str, content: bytes) -> list[Json | bytes]:
    """Parse a log into its messages. A line that is not a message is returned as bytes."""
    try:
        text = jsonl.decode_text(content)
        if text.lstrip().startswith("["):
            return [item if isinstance(item, dict) else b"?" for item in json.loads(text)]
    except (ValueError, RecursionError):
        raise UserError(f"{path}: the JSON is cut short or damaged") from None
    lines = text.encode("utf-8", "replace").split(b"\n")
    return [jsonl.parse(line) or line for line in lines]


def _ends_mid_message(messages: list[Json | bytes]) -> bool:
    """Tell whether the last line that is not blank opens a JSON object but does not parse."""
    for message in reversed(messages):
        if isinstance(message, dict):
            return False
        if message.strip():
            return message.startswith(b"{")
    return False
