"""All the text in a record, whether or not it is an event's: a pasted file, or a typed `!` line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from retrofit_watch.system.jsonl import Json, mapping
from retrofit_watch.transcript.records import SKILL_MARKER

PROMPT = "prompt"

_HOLDERS = ("message", "attachment", "content", "customTitle")
# The record's structure, and what only a machine can read.
_NOT_TEXT = frozenset(("type", "id", "tool_use_id", "name", "signature", "source", "thinking"))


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


def change_in_place(record: Json, change: Callable[[str], str]) -> None:
    """Replace each of a record's texts with what `change` makes of it."""
    _change_at([(record, name) for name in _HOLDERS if name in record], change)


def changed_copy(arguments: Json, change: Callable[[str], str]) -> Json:
    """Return a copy of a call's arguments in which `change` has been applied to each text."""
    holder = {"input": arguments}
    _change_at([(holder, "input")], change)
    return holder["input"]


def _change_at(places: list[tuple[Any, Any]], change: Callable[[str], str]) -> None:
    """Change every text under these keys. Each list or object on the way is replaced by a copy."""
    for holder, key in places:  # the list grows, as a record can be too deep to recurse into
        value = holder[key]
        if type(value) is str:
            holder[key] = change(value)
        elif type(value) is list:
            holder[key] = value = list(value)
            places += [(value, index) for index in range(len(value))]
        elif type(value) is dict:
            holder[key] = value = dict(value)
            places += [(value, name) for name in value if name not in _NOT_TEXT]
