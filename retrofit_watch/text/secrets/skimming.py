"""Finds the secrets in a whole session quickly, by reading only the text around clues.

A secret that is recognised by its look need not be remembered, so it is not looked for. An output
is seldom a command line, so only typed texts are searched in full for passwords in arguments.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from retrofit_watch.text import secrets
from retrofit_watch.text.secrets import by_name, by_place, by_shape, by_value, names

# A text of such a length is probably a file, so its secrets are cached.
FILE_SIZES = range(2000, 100_000)
REACH = 300  # the characters that are read on each side of a clue

# Matches the rest of a name and then a sign, a quote, an escape, or a word that is not plain.
_MAY_HAVE_A_VALUE = re.compile(
    r"""[\w.-]{0,40}(?![\w.-])(?:[\\"'`*\]\[(,>&%<\x1b]|[ \t]{0,40}[:=?|]|\s.{0,60}value"""
    r"|[ \t]{1,9}(?:is )?(?:[a-z]{0,13}[^a-z\s.,]|[a-z]{14}))"
)
# Matches the `@` after a password in a URL, escaped or not, or the word "bearer".
_NEXT_TO_A_CREDENTIAL = re.compile(r"""(?<=[^\s"'(`@])(?:@|%(?:25)*40)[\w\[(%]|bearer\W""")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}m")


def distinctive_secrets(texts: Collection[str], typed: Iterable[str]) -> set[str]:
    """Return the secrets in the texts that are distinctive enough to hide everywhere.

    `typed` holds those of the texts that may be command lines.
    """
    values = _skim("\n\n".join(text for text in texts if len(text) not in FILE_SIZES))
    for text in texts:
        if len(text) in FILE_SIZES:
            values |= _skim_file(text)
    for text in typed:
        values.update(_find_distinctive(text, by_place.find))
    return values


def _skim(text: str) -> set[str]:
    """Return the distinctive secrets that lie near a clue in the text."""
    lower = secrets.lower_case(text)
    values: set[str] = set()
    name_positions = _find_clues(lower, names.MAIN_STEMS, _MAY_HAVE_A_VALUE)
    for excerpt in _cut_excerpts(text, name_positions):
        values.update(_find_distinctive(excerpt, by_name.find, by_shape.find_near_a_clue))
    credential_positions = _find_clues(lower, ("@", "%", "bearer"), _NEXT_TO_A_CREDENTIAL)
    for excerpt in _cut_excerpts(text, credential_positions):
        values.update(_find_distinctive(excerpt, by_place.find))
    return values


_skim_file = lru_cache(maxsize=256)(_skim)  # Sessions load and read the same files.


@lru_cache(maxsize=2048)  # Agents repeat their commands.
def _find_distinctive(text: str, *finders: secrets.SecretFinder) -> list[str]:
    """Return the distinctive secrets that the finders see in the text, ignoring colour codes."""
    findings = secrets.find(_COLOUR.sub("", text), finders)
    return [value for _, value in findings if by_value.is_distinctive(value)]


def _find_clues(lower: str, clues: Iterable[str], confirmation: re.Pattern[str]) -> Iterator[int]:
    """Yield each position at which a clue occurs and `confirmation` matches."""
    for clue in clues:
        position = lower.find(clue)
        while position != -1:
            if confirmation.match(lower, position):
                yield position
            position = lower.find(clue, position + len(clue))


def _cut_excerpts(text: str, positions: Iterable[int]) -> Iterator[str]:
    """Yield the text within `REACH` of the positions, merging excerpts that overlap."""
    start = end = 0
    for position in sorted(positions):
        if position - REACH > end:
            yield text[start:end]
            start = position - REACH
        end = position + REACH
    yield text[start:end]
