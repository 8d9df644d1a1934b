"""Finds the secrets in a text by their name, column, place, look or shape.

Every pattern runs in time linear in the text: a repeat is bounded, or begins only at the start of
the run that it consumes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from retrofit_watch.text.secrets import by_column, by_look, by_name, by_place, by_shape, escapes
from retrofit_watch.text.secrets.values import Span

MIN_CHARS = 4
MAX_DEPTH = 4  # the most levels of escaping that are undone

# A finder takes a text and its lower-case copy, and returns the spans of the secrets.
SecretFinder = Callable[[str, str], Iterable[Span]]

_FINDERS: tuple[SecretFinder, ...] = (
    by_name.find,
    by_column.find,
    by_place.find,
    by_look.find,
    by_shape.find,
)


def find(
    text: str, finders: Iterable[SecretFinder] = _FINDERS, depth: int = MAX_DEPTH
) -> Iterator[tuple[Span, str]]:
    """Yield each secret's span in the text, and its unescaped value. The spans can overlap."""
    if len(text) < MIN_CHARS:
        return
    lower = lower_case(text)
    for finder in finders:
        for start, end in finder(text, lower):
            yield (start, end), text[start:end]
    if depth and (unescaped := escapes.undo(text)):
        for (start, end), value in find(unescaped.text, finders, depth - 1):
            yield (unescaped.original_index(start), unescaped.original_index(end)), value


def lower_case(text: str) -> str:
    """Return a lower-case copy of the same length, in ASCII, which is the quickest to search."""
    return text.encode("ascii", "replace").lower().decode()
