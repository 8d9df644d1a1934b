"""The secrets in a whole session's text. That is much, so only what lies around a clue is read.

What is known by its look needs no remembering, and an output is seldom a command line.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from retrofit_watch.text import secrets
from retrofit_watch.text.secrets import by_name, by_place, by_shape, by_value, names

FILE_SIZES = range(2000, 100_000)
REACH = 300  # characters on each side of a clue

# After a name comes a sign, a quote or an escape; or a word that is no plain one.
_MAY_HAVE_A_VALUE = re.compile(
    r"""[\w.-]{0,40}(?![\w.-])(?:[\\"'`*\]\[(,>&%<\x1b]|[ \t]{0,40}[:=?|]|\s.{0,60}value"""
    r"|[ \t]{1,9}(?:is )?(?:[a-z]{0,13}[^a-z\s.,]|[a-z]{14}))"
)
_AFTER_A_PASSWORD = re.compile(r"""(?<=[^\s"'(`@])(?:@|%(?:25)*40)[\w\[(%]|bearer\W""")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}m")


def distinctive_secrets(texts: Collection[str], typed: Iterable[str]) -> set[str]:
    """`typed` are those of the texts that may be command lines."""
    found = _skimmed("\n\n".join(each for each in texts if len(each) not in FILE_SIZES))
    for text in (each for each in texts if len(each) in FILE_SIZES):
        found |= _skimmed_file(text)
    return found.union(value for each in typed for value in _found(each, by_place.find))


def _skimmed(text: str) -> set[str]:
    lower = secrets.lower_case(text)
    named = (at for stem in names.MAIN_STEMS for at in _places(lower, stem, _MAY_HAVE_A_VALUE))
    placed = (at for e in ("@", "%", "bearer") for at in _places(lower, e, _AFTER_A_PASSWORD))
    finders = by_name.find, by_shape.find_near_a_clue
    found = {value for each in _around(text, named) for value in _found(each, *finders)}
    return found.union(v for each in _around(text, placed) for v in _found(each, by_place.find))


_skimmed_file = lru_cache(maxsize=256)(_skimmed)  # sessions load and read the same files


@lru_cache(maxsize=2048)  # agents repeat their commands
def _found(text: str, *finders: secrets.SecretFinder) -> list[str]:
    found = secrets.find(_COLOUR.sub("", text), finders)
    return [value for _, value in found if by_value.is_distinctive(value)]


def _places(lower: str, clue: str, goes_on: re.Pattern[str]) -> Iterator[int]:
    at = lower.find(clue)
    while at != -1:
        if goes_on.match(lower, at):
            yield at
        at = lower.find(clue, at + len(clue))


def _around(text: str, places: Iterable[int]) -> Iterator[str]:
    start = end = 0
    for at in sorted(places):
        if at - REACH > end:
            yield text[start:end]
            start = at - REACH
        end = at + REACH
    yield text[start:end]
