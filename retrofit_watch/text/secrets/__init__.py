"""Where the secrets in a text are. One is known by its name, column, place, look or shape.

Every pattern runs in time linear in the text: a repeat is bounded, or begins only at the start of
the run that it consumes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from retrofit_watch.text.secrets import by_column, by_look, by_name, by_place, by_shape, escapes
from retrofit_watch.text.secrets.values import Span

MIN_CHARS = 4
MAX_DEPTH = 4  # of strings within strings

SecretFinder = Callable[[str, str], Iterable[Span]]  # of a text, which it also gets in lower case

_FINDERS: tuple[SecretFinder, ...] = tuple(
    each.find for each in (by_name, by_column, by_place, by_look, by_shape)
)


def find(
    text: str, finders: Iterable[SecretFinder] = _FINDERS, depth: int = MAX_DEPTH
) -> Iterator[tuple[Span, str]]:
    """Each one's place in the text, and its value with any escaping undone. They can overlap."""
    if len(text) < MIN_CHARS:
        return
    lower = lower_case(text)
    for finder in finders:
        yield from (((start, end), text[start:end]) for start, end in finder(text, lower))
    if depth and (inner := escapes.undo(text)):
        for (start, end), value in find(inner.text, finders, depth - 1):
            yield (inner.origin(start), inner.origin(end)), value


def lower_case(text: str) -> str:
    """As long as the text, and in ASCII, which is the quickest to search."""
    return text.encode("ascii", "replace").lower().decode()
