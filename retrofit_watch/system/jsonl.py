"""JSON objects from untrusted bytes, and typed access to their fields."""

from __future__ import annotations

import json

from retrofit_watch.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Optional

    Json = dict[str, Any]
    Parser = Callable[[bytes], Optional[Json]]
else:  # so that the modules off the hook's path can simply import the names
    Json, Parser = dict, object

BOM = b"\xef\xbb\xbf"
_decode = json.JSONDecoder().decode


def parse(line: bytes) -> Json | None:
    """The object on a line, or None. This defines a bad line: a faster parser must agree."""
    try:
        value = _decode(line.removeprefix(BOM).decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return None
    return value if type(value) is dict else None


def decoded(content: bytes) -> str:
    """JSON in whichever encoding it was saved: PowerShell's `>` writes UTF-16."""
    return content.decode(json.detect_encoding(content), "replace")


def dump(value: object) -> bytes:
    """One line of ASCII, so that no reader can split it or decode it wrongly."""
    return json.dumps(value).encode("ascii")


def read_lines(path: str) -> list[bytes]:
    """The lines of one of our own files, split on LF alone; none if the file is absent."""
    try:
        lines = disk.read_bytes(path).removeprefix(BOM).split(b"\n")
    except FileNotFoundError:
        return []
    return lines if lines[-1] else lines[:-1]


def read_object(path: str) -> Json:
    """The object in a small file of someone else's; empty if there is none to be had."""
    try:
        return parse(disk.read_bytes(path, limit=16 << 20)) or {}
    except OSError:
        return {}


def text(record: Json, key: str) -> str:
    value = record.get(key)
    return value if type(value) is str else ""


def mapping(record: Json, key: str) -> Json:
    value = record.get(key)
    return value if type(value) is dict else {}


def sequence(record: Json, key: str) -> list[Any]:
    value = record.get(key)
    return value if type(value) is list else []


def number(record: Json, key: str) -> int:
    """A count or a time in seconds; 0 for anything that is neither."""
    value: Any = record.get(key)
    return int(value) if type(value) in (int, float) and 0 <= value < 1e11 else 0


def conforms(value: Any, shape: Any) -> bool:
    """A shape is a type, a tuple of shapes, [item], [first, second], {str: value} or fields."""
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
