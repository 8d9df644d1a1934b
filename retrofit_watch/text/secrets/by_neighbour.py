"""A word that a person might choose as a password, close to one that speaks of secrets.

It needs no syntax, so it serves for prose, tables and code in any language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text.secrets import names
from retrofit_watch.text.secrets.names import Says
from retrofit_watch.text.secrets.values import Span

BEFORE, AFTER = 80, 40  # characters in which the other word can lie

_SPEAKS_OF_ONE = re.compile(
    r"passw|passphrase|[a-z_]pass\b|senha|secret|token|psk|login|auth\b|sid="
)
# `Winter2024!`, or `Blue-Falcon-Rides`. Not a part of a path or of a name in code.
_CHOSEN = re.compile(
    r"(?<![\w/\\.$-])(?:(?=\w{9})[A-Za-z][a-z]{4,20}\d{1,6}[!#$*]?|(?:[A-Z][a-z]{2,20}-){2,6}[A-Z][a-z]+\d*)"
    r"(?![\w/(=-]|[.:]\w|: )"
)


def find(text: str, lower: str) -> Iterator[Span]:
    for word in _CHOSEN.finditer(text) if _SPEAKS_OF_ONE.search(lower) else ():
        start, end = word.span()
        before = "\n".join(lower[max(0, start - BEFORE) : start].split("\n")[-3:])
        after = lower[end : end + AFTER].partition("\n")[0]
        if _SPEAKS_OF_ONE.search(f"{before} {after}") and names.says(word[0]) is Says.NOTHING:
            yield start, end
