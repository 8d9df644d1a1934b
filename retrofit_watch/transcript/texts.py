"""All the text in a record, whether or not it is an event's: a pasted file, or a typed `!` line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from retrofit_watch.system.jsonl import Json, mapping
from retrofit_watch.transcript.records import SKILL_MARKER, may_hold_events

PROMPT = "prompt"

_HOLDERS = ("message", "attachment", "content", "customTitle")
# The record's structure, and what only a machine can read.
_NOT_TEXT = frozenset(("type", "id", "tool_use_id", "name", "signature", "source", "thinking"))


def may_be_in(line: bytes) -> bool:
    return may_hold_events(line) or is_an_attached_file(line)


def is_an_attached_file(line: bytes) -> bool:
    return line.find(b'"filename"', 0, 400) != -1


def gather(record: Json, by_field: defaultdict[str, set[str]]) -> None:
    """Add its texts, each under the name of its field."""
    content = mapping(record, "message").get("content") or record.get("attachment")
    fields: list[tuple[str, Any]] = [(PROMPT, content)]
    for name, value in fields:
        if name in _NOT_TEXT:
            continue
        if type(value) is str:
            by_field[name].add(value)
        elif type(value) is dict:
            fields += value.items()
        elif type(value) is list:
            fields += zip(repeat(name), value)


def blocks(record: Json) -> list[Json]:
    """List the calls, results and other parts of its message."""
    content = mapping(record, "message").get("content")
    return [each for each in content if type(each) is dict] if type(content) is list else []


def folders_loaded_by(texts: Iterable[str]) -> list[str]:
    return [each[:2000].partition("\n")[0] for each in texts if each.startswith(SKILL_MARKER)]


def changed(record: Json, change: Callable[[str], str]) -> Json:
    """The record, with this done in place to each of its texts."""
    places: list[tuple[Any, Any]] = [(record, name) for name in _HOLDERS if name in record]
    for holder, key in places:
        value = holder[key]
        if type(value) is str:
            holder[key] = change(value)
        elif type(value) is list:
            places += [(value, index) for index in range(len(value))]
        elif type(value) is dict:
            places += [(value, name) for name in value if name not in _NOT_TEXT]
    return record
