"""Finds where a value ends, and tells whether it is a placeholder or plain text."""

from __future__ import annotations

import re

Span = tuple[int, int]

# Matches the gap between two words of a command, which may be a continued line.
GAP = r"(?:[ \t]|\\\r?\n){1,80}"

# Matches a value in triple quotes, CDATA or quotes. The group that matched is the value.
_QUOTED = re.compile(
    r'''"""\s*(.{1,4000}?)\s*"""|\'\'\'\s*(.{1,4000}?)\s*\'\'\'|<!\[CDATA\[(.{1,4000}?)]]>'''
    r"""|"((?:[^"\\\n]|\\.){0,4000})"|'((?:[^'\n]|''(?=\S)){0,4000})'""",
    re.DOTALL,
)
# Matches an unquoted value. It ends at a space, at the next field of a URL or a connection
# string, or where the enclosing text ends.
_BARE = re.compile(
    r"""["']?((?:[^\s"'`&;<\\]|[&;](?![\w ]{1,30}=|[&\s"'\\]|\w{2,4};|$)|<(?!/)|\\(?![nrt"'\\\n])"""
    r"""|["'](?=[A-Za-z0-9]))+)"""
)
# Matches the start of a variable, a placeholder, a mask, or an empty value such as `null`.
_STAND_IN = re.compile(
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*(?![^/:.-])|[a-z_]+$|\d$|env:)|%\w+%$"
    r"|%\(?\w*\)?s$|\{\{|#\{|\{\w*\}?$|</?[\w |-]*>|<[A-Za-z_-]+$|\[masked|\*{3}"
    r"|\W*$|(?i:x+|true|false|null|none|nil|undefined)\W*$"
)
# Matches a word, a name, a short number, a date or a version, with any punctuation around it.
_PLAIN_WORD = re.compile(
    r"\W*(?:[A-Z]?[a-z]+(?:[_.'/-][a-z]+)*|[A-Z_]+|v?\d{1,4}(?:[.,:/-]\d+)*[a-zA-Z%]{0,2}|)\W*"
)


def span_at(text: str, start: int) -> Span | None:
    """Return the span of the value at `start`, without its quotes or trailing punctuation."""
    if text.startswith(('["', "['"), start):
        start += 1  # The value of a list is taken to be its first item.
    if quoted := _QUOTED.match(text, start):
        return quoted.span(quoted.lastindex or 0)
    if bare := _BARE.match(text, start):
        return bare.start(1), bare.start(1) + len(bare[1].rstrip(",.)]}"))
    return None


def is_a_stand_in(value: str) -> bool:
    """Tell whether a value is a variable, a placeholder, or no value at all."""
    return _STAND_IN.match(value) is not None


def is_plain(value: str) -> bool:
    """Tell whether a value holds only prose, counts and dates."""
    return all(map(_PLAIN_WORD.fullmatch, value.split()))
