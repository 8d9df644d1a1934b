"""Parses JSON lines with orjson, accepting the same lines as the hook does."""

import orjson

from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json


def parse(line: bytes) -> Json | None:
    """Return the JSON object on a line, or None if the line holds none."""
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:  # `json` accepts lone surrogates, NaN, a BOM and stray bytes
        return jsonl.parse(line)
    return value if type(value) is dict else None
