"""Parses JSON objects from untrusted bytes, and gives typed access to their fields."""

from __future__ import annotations

import json

from retrofit_watch.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Optional

    Json = dict[str, Any]
    Parser = Callable[[bytes], Optional[Json]]
else:
    # The names exist at run time so that the modules off the hook's path can simply import them.
    Json = dict
    Parser = object

BOM = b"\xef\xbb\xbf"
_decode = json.JSONDecoder().decode


def parse(line: bytes) -> Json | None:
    """Parse a line as a JSON object; None if it is not one.

    This function defines what a bad line is, so any faster parser must agree with it.
    """
    try:
        value = _decode(line.removeprefix(BOM).decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None
    return value if type(value) is dict else None


def decode_text(content: bytes) -> str:
    """Decode JSON from whichever encoding it was saved in: PowerShell's `>` writes UTF-16."""
    return content.decode(json.detect_encoding(content), "replace")


def dump(value: object) -> bytes:
    """Encode a value as one line of ASCII JSON, which no reader can split or decode wrongly."""
    return json.dumps(value).encode("ascii")


def read_lines(path: str) -> list[bytes]:
    """Read the lines of one of our own files, split on LF alone; none if the file is absent."""
    try:
        lines = disk.read_bytes(path).removeprefix(BOM).split(b"\n")
    except FileNotFoundError:
        return []
    return lines if lines[-1] else lines[:-1]


def read_object(path: str) -> Json:
    """Read the JSON object in another program's small file; empty if unreadable or malformed."""
    try:
        return parse(disk.read_bytes(path, limit=16 << 20)) or {}
    except OSError:
        return {}


def text(record: Json, key: str) -> str:
    """Return the string under `key`; empty if it is missing or of another type."""
    value = record.get(key)
    return value if type(value) is str else ""


def mapping(record: Json, key: str) -> Json:
    """Return the object under `key`; empty if it is missing or of another type."""
    value = record.get(key)
    return value if type(value) is dict else {}


def sequence(record: Json, key: str) -> list[Any]:
    """Return the list under `key`; empty if it is missing or of another type."""
    value = record.get(key)
    return value if type(value) is list else []


def number(record: Json, key: str) -> int:
    """Return the count or the time in seconds under `key`; 0 if the value can be neither."""
    value: Any = record.get(key)
    return int(value) if type(value) in (int, float) and 0 <= value < 1e11 else 0


def conforms(value: Any, shape: Any) -> bool:
    """Tell whether a JSON value has the given shape.

    A shape is a type (an `int` must not be negative), a tuple of alternative shapes, `[item]` for a
    list of any length, `[first, second]` for a list of fixed length, `{str: value}` for an object
    with any keys, or a dict of the shapes of required fields.
    """
    if isinstance(shape, type):
        return type(value) is shape and not (type(value) is int and value < 0)
    if isinstance(shape, tuple):
        return any(conforms(value, alternative) for alternative in shape)
    if type(value) is not type(shape):
        return False
    if isinstance(shape, list):
        shapes = shape * len(value) if len(shape) == 1 else shape
        return len(value) == len(shapes) and all(map(conforms, value, shapes))
    if str in shape:
        return all(conforms(item, shape[str]) for item in value.values())
    return all(key in value and conforms(value[key], shape[key]) for key in shape)
