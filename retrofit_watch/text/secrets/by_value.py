"""A secret that was found in one place is one wherever it recurs, with no name or place."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from retrofit_watch.text.secrets.values import Span

MAX_CHARS = 200

# A word such as `postgres`, a short number, or a name in code such as `API_TOKEN` or `apiToken`.
_COMMON = re.compile(
    r"[A-Za-z][a-z]{0,13}|\d{1,7}|[A-Z_]+|[a-z]+(?:[A-Z][a-z]{2,})+|.{0,5}"
    r"|(?:[a-z]+_)+(?:password|secret|token|key)"
)


def is_distinctive(value: str) -> bool:
    """Whether any other text that has it must be speaking of that secret."""
    return len(value) <= MAX_CHARS and not ("\n" in value or _COMMON.fullmatch(value))


def find(known: Collection[str], text: str, _lower: str) -> Iterator[Span]:
    for value in known:
        at = text.find(value)
        while at != -1:
            yield at, at + len(value)
            at = text.find(value, at + len(value))
