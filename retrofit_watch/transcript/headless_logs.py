"""Logs of headless runs, `stream-json` and the GitHub Action's array, read as transcripts."""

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
    """A line of a stream keeps its number. A message of an array has its place in the array."""

    def __init__(self, path: str) -> None:
        content = disk.read_bytes(path, MAX_BYTES)
        self.session = self._cwd = ""
        messages = _messages(path, content)
        last = next(
            (each for each in reversed(messages) if isinstance(each, dict) or each.strip()), b""
        )
        self.is_cut_short = isinstance(last, bytes) and last.startswith(b"{")
        self._lines = [
            jsonl.dump(self._record(each)) if isinstance(each, dict) else each for each in messages
        ]

    def open(self, _path: str) -> BinaryIO:
        return io.BytesIO(b"\n".join(self._lines))

    def _record(self, message: Json) -> Json:
        self.session = self.session or jsonl.text(message, "session_id")
        self._cwd = jsonl.text(message, "cwd") or self._cwd
        if message.get("type") == "result" and "_max_" in jsonl.text(message, "subtype"):
            return {"type": "attachment", "attachment": {"type": "max_turns_reached"}}
        return {
            **message,
            # Its count of a message's output is only a placeholder.
            "message": {**jsonl.mapping(message, "message"), "usage": None},
            "sessionId": self.session,
            "cwd": self._cwd,
            "entrypoint": "sdk-cli",
            "isMeta": message.get("isSynthetic") is True,
            "isSidechain": bool(message.get("parent_tool_use_id")),
        }


def is_log(path: str) -> bool:
    """A log spells the session's id as no transcript's message does."""
    with disk.open_regular(path) as file:
        start = jsonl.decoded(file.read(1 << 16))
    return '"session_id"' in start and '"sessionId"' not in start


def _messages(path: str, content: bytes) -> list[Json | bytes]:
    """A line that is no message stays as it is."""
    try:
        text = jsonl.decoded(content)
        if text.lstrip().startswith("["):
            return [each if isinstance(each, dict) else b"?" for each in json.loads(text)]
    except (ValueError, RecursionError):
        raise UserError(f"{path}: the JSON is cut short or damaged") from None
    lines = text.encode("utf-8", "replace").split(b"\n")
    return [jsonl.parse(line) or line for line in lines]
