"""Finds words that are shaped like a password which a person chose.

This needs no syntax, so it works on prose, tables and code in any language.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text.secrets import names
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import Span

# A clue such as "password" counts within this many characters before or after a word.
BEFORE = 80
AFTER = 40

# Matches a symbol after a letter or a digit. It is a quick test before `_WITH_A_SYMBOL`.
_MAY_HAVE_A_SYMBOL = re.compile(r"[!@#$%^&*](?<=[A-Za-z0-9].)")
# Matches a word such as `MapleOak42!` or `P@ssw0rd`, with one of the symbols that sites demand.
_WITH_A_SYMBOL = re.compile(
    r"(?<![\w/\\.!@#$%^&*+-])(?=[\w+-]{1,40}[!@#$%^&*])[A-Za-z0-9][\w!@#$%^&*+-]{7,63}"
    r"(?![\w/\\(\[{=!@#$%^&*+-]|\.\w)"
)
# Matches code with such a symbol: `pkg@v2`, `file#L10`, a glob, a URL's escape or a variable.
_CODE = re.compile(
    r"[\w-]+(?:@(?:[0-9a-f]{6,}|v?\d{1,2}|[a-z][a-z0-9-]*|\^\d+)|#L\d+\S*|\$\d{1,2}|\*+|\*\d(?:[+-]\d)?|\^\d?)"
    r"|[\w+-]*(?:%[0-9A-F]{2}[\w+-]*)+|.*(?:&&|\$[A-Z_]{3}|\*\*|%[a-zA-Z]%).*"
)
# Matches a word such as `Mango-Tractor-58`.
_WORDS_AND_A_NUMBER = re.compile(
    r"[A-Z](?<![\w/\\.$-].)[a-z]{2,20}(?:[_-][A-Z][a-z]{2,20}){1,4}(?:[_-]\d|\d?)\d{1,5}(?![\w/(=-]|\.\w)"
)
_SECRET_CLUE = re.compile(
    r"passw|passphrase|[a-z_]pass\b|senha|secret|token|psk|log ?in|auth\b|sid=|creds|credential"
)
# Matches `Winter2024`, `MapleOak42` or `Blue-Falcon-Rides`, which could also be names in code.
_WITHOUT_A_SYMBOL = re.compile(
    r"(?<![\w/\\.$-])(?:(?=\w{9})(?:[A-Za-z][a-z]{4,20}\d{1,6}|(?:[A-Z][a-z]{2,20}){2,4}\d{2,6})"
    r"|(?:[A-Z][a-z]{2,20}-){2,6}[A-Z][a-z]+\d*)(?![\w/(=-]|[.:]\w|: )"
)


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the words that are shaped like passwords."""
    if _MAY_HAVE_A_SYMBOL.search(text):
        for word in _WITH_A_SYMBOL.finditer(text):
            if _has_password_mix(word[0]) and not _CODE.fullmatch(word[0]):
                yield word.span()
    for word in _WORDS_AND_A_NUMBER.finditer(text):
        yield word.span()
    yield from find_near_a_clue(text, lower)


def find_near_a_clue(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of plainer words, like `Winter2024`, near a clue such as "password"."""
    if not _SECRET_CLUE.search(lower):
        return
    for word in _WITHOUT_A_SYMBOL.finditer(text):
        start, end = word.span()
        before = "\n".join(lower[max(0, start - BEFORE) : start].split("\n")[-3:])
        after = lower[end : end + AFTER].partition("\n")[0]
        if (
            _SECRET_CLUE.search(f"{before} {after}")
            and names.classify_name(word[0]) is NameHint.NOTHING
        ):
            yield start, end


def _has_password_mix(word: str) -> bool:
    """Tell whether a word has a digit, small letters, and a capital or a symbol rare in code."""
    if not (any(map(str.isdigit, word)) and sum(map(str.islower, word)) > 1):
        return False
    return not word.islower() or "!" in word or not word[-1].isalnum()
