"""Reads or changes all of a record's text, even what no event has: a pasted file, or a `!` line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from retrofit_watch.system.jsonl import Json, mapping
from retrofit_watch.transcript.records import SKILL_MARKER

PROMPT = "prompt"

_KEYS_WITH_TEXT = ("message", "attachment", "content", "customTitle")
# These fields hold the record's structure, or what only a machine can read.
_NOT_TEXT = frozenset(("type", "id", "tool_use_id", "name", "signature", "source", "thinking"))


def gather_by_field(record: Json, by_field: defaultdict[str, set[str]]) -> None:
    """Add each of a record's texts to `by_field`, under the name of the field that holds it."""
    content = mapping(record, "message").get("content") or record.get("attachment")
    fields: list[tuple[str, Any]] = [(PROMPT, content)]
    for name, value in fields:  # The list grows as nested values are found.
        if name in _NOT_TEXT:
            continue
        if type(value) is str:
            by_field[name].add(value)
        elif type(value) is dict:
            fields += value.items()
        elif type(value) is list:
            fields += zip(repeat(name), value)


def message_blocks(record: Json) -> list[Json]:
    """List the calls, results and other blocks of a record's message."""
    content = mapping(record, "message").get("content")
    return [block for block in content if type(block) is dict] if type(content) is list else []


def folders_loaded_by(texts: Iterable[str]) -> list[str]:
    """Return the first line, which names the skill's folder, of each text that loads a skill."""
    return [text[:2000].partition("\n")[0] for text in texts if text.startswith(SKILL_MARKER)]


def change_in_place(record: Json, change: Callable[[str], str]) -> None:
    """Replace each of a record's texts with what `change` makes of it."""
    _change_at([(record, name) for name in _KEYS_WITH_TEXT if name in record], change)


def changed_copy(arguments: Json, change: Callable[[str], str]) -> Json:
    """Return a copy of a call's arguments in which `change` has been applied to each text."""
    holder = {"input": arguments}
    _change_at([(holder, "input")], change)
    return holder["input"]


def _change_at(places: list[tuple[Any, Any]], change: Callable[[str], str]) -> None:
    """Change every text under these keys. Each list or object on the way is replaced by a copy."""
    for holder, key in places:  # The list grows, as a record can be too deep to recurse into.
        value = holder[key]
        if type(value) is str:
            holder[key] = change(value)
        elif type(value) is list:
            holder[key] = value = list(value)
            places += [(value, index) for index in range(len(value))]
        elif type(value) is dict:
            holder[key] = value = dict(value)
            places += [(value, name) for name in value if name not in _NOT_TEXT]
