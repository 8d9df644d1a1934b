"""A word that is shaped like a password which a person chose.

It needs no syntax, so it serves for prose, tables and code in any language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text.secrets import names
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import Span

BEFORE, AFTER = 80, 40  # characters in which a word that speaks of secrets can lie

# `MapleOak42!` or `P@ssw0rd`: letters and digits, with one of the signs that a site demands.
_MAY_HAVE_A_SIGN = re.compile(r"[!@#$%^&*](?<=[A-Za-z0-9].)")
_WITH_A_SIGN = re.compile(
    r"(?<![\w/\\.!@#$%^&*+-])(?=[\w+-]{1,40}[!@#$%^&*])[A-Za-z0-9][\w!@#$%^&*+-]{7,63}"
    r"(?![\w/\\(\[{=!@#$%^&*+-]|\.\w)"
)
_IS_CODE = re.compile(
    r"[\w-]+(?:@(?:[0-9a-f]{6,}|v?\d{1,2}|[a-z][a-z0-9-]*|\^\d+)|#L\d+\S*|\$\d{1,2}|\*+|\*\d(?:[+-]\d)?|\^\d?)"
    r"|[\w+-]*(?:%[0-9A-F]{2}[\w+-]*)+|.*(?:&&|\$[A-Z_]{3}|\*\*|%[a-zA-Z]%).*"
)
_WORDS_AND_A_NUMBER = re.compile(  # `Mango-Tractor-58`
    r"[A-Z](?<![\w/\\.$-].)[a-z]{2,20}(?:[_-][A-Z][a-z]{2,20}){1,4}(?:[_-]\d|\d?)\d{1,5}(?![\w/(=-]|\.\w)"
)
_SPEAKS_OF_ONE = re.compile(
    r"passw|passphrase|[a-z_]pass\b|senha|secret|token|psk|log ?in|auth\b|sid=|creds|credential"
)
# `Winter2024`, `MapleOak42` or `Blue-Falcon-Rides`, which could as well be names in code.
_WITHOUT_A_SIGN = re.compile(
    r"(?<![\w/\\.$-])(?:(?=\w{9})(?:[A-Za-z][a-z]{4,20}\d{1,6}|(?:[A-Z][a-z]{2,20}){2,4}\d{2,6})"
    r"|(?:[A-Z][a-z]{2,20}-){2,6}[A-Z][a-z]+\d*)(?![\w/(=-]|[.:]\w|: )"
)


def find(text: str, lower: str) -> Iterator[Span]:
    for word in _WITH_A_SIGN.finditer(text) if _MAY_HAVE_A_SIGN.search(text) else ():
        if _is_mixed(word[0]) and not _IS_CODE.fullmatch(word[0]):
            yield word.span()
    yield from (each.span() for each in _WORDS_AND_A_NUMBER.finditer(text))
    yield from find_near_a_clue(text, lower)


def find_near_a_clue(text: str, lower: str) -> Iterator[Span]:
    """Find the plainer shapes, which count only beside a word such as "password"."""
    for word in _WITHOUT_A_SIGN.finditer(text) if _SPEAKS_OF_ONE.search(lower) else ():
        start, end = word.span()
        before = "\n".join(lower[max(0, start - BEFORE) : start].split("\n")[-3:])
        after = lower[end : end + AFTER].partition("\n")[0]
        if _SPEAKS_OF_ONE.search(f"{before} {after}") and names.says(word[0]) is NameHint.NOTHING:
            yield start, end


def _is_mixed(word: str) -> bool:
    """Tell whether it has a digit, small letters, and a capital or a sign that code seldom has."""
    if not (any(map(str.isdigit, word)) and sum(map(str.islower, word)) > 1):
        return False
    return not word.islower() or "!" in word or not word[-1].isalnum()
