"""orjson's speed, with the hook's idea of a bad line."""

import orjson

from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json


def parse(line: bytes) -> Json | None:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:  # `json` accepts lone surrogates, NaN, a BOM and stray bytes
        return jsonl.parse(line)
    return value if type(value) is dict else None
