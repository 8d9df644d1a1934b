"""orjson's speed with exactly the hook's idea of a bad line."""

from typing import TYPE_CHECKING

import orjson

from retrofit_watch.system import jsonl

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

# orjson follows nesting a little deeper than `json`. Fewer openers than this cannot reach there.
_SAFE_OPENERS = 800


def parse(line: bytes) -> "Json | None":
    if len(line) < 2 * _SAFE_OPENERS or line.count(b"[") + line.count(b"{") < _SAFE_OPENERS:
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            pass  # `json` accepts lone surrogates, NaN, a BOM and stray bytes
        else:
            return value if type(value) is dict else None
    return jsonl.parse(line)
