"""Finds the repeats of a known secret, wherever they occur."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from retrofit_watch.text.secrets.values import Span

MAX_CHARS = 200

# Matches a word such as `postgres`, a short number, or a name such as `API_TOKEN` or `apiToken`.
_COMMON = re.compile(
    r"[A-Za-z][a-z]{0,13}|\d{1,7}|[A-Z_]+|[a-z]+(?:[A-Z][a-z]{2,})+|.{0,5}"
    r"|(?:[a-z]+_)+(?:password|secret|token|key)"
)


def is_distinctive(value: str) -> bool:
    """Tell whether a secret is so unusual that any other occurrence must be the same secret."""
    return len(value) <= MAX_CHARS and not ("\n" in value or _COMMON.fullmatch(value))


def find(known: Collection[str], text: str, _lower: str) -> Iterator[Span]:
    """Yield the span of every occurrence of a known secret in the text."""
    for value in known:
        start = text.find(value)
        while start != -1:
            yield start, start + len(value)
            start = text.find(value, start + len(value))
