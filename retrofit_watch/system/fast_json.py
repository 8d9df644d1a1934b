"""Parses a transcript's lines with orjson where it is installed, and with `json` elsewhere.

The hook never imports this module: importing orjson takes longer than a quiet Stop.
"""

from __future__ import annotations

from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json

try:
    import orjson
except ImportError:  # the plugin runs with nothing installed
    parse = jsonl.parse
else:

    def parse(line: bytes) -> Json | None:
        """Return the JSON object on a line, or None, exactly as `jsonl.parse` would."""
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:  # `json` accepts lone surrogates, NaN, a BOM and stray bytes
            return jsonl.parse(line)
        return value if type(value) is dict else None
