"""How far a value goes, and whether it only stands for a secret."""

from __future__ import annotations

import re

Span = tuple[int, int]

GAP = r"(?:[ \t]|\\\r?\n){1,80}"  # between two words of a command, on one line or two

_QUOTED = re.compile(
    r'''"""\s*(.{1,4000}?)\s*"""|\'\'\'\s*(.{1,4000}?)\s*\'\'\'|<!\[CDATA\[(.{1,4000}?)]]>'''
    r"""|"((?:[^"\\\n]|\\.){0,4000})"|'((?:[^'\n]|''(?=\S)){0,4000})'""",
    re.DOTALL,
)
# It ends at a space, at the next field of a URL or a connection string, or with the text around it.
_BARE = re.compile(
    r"""["']?((?:[^\s"'`&;<\\]|[&;](?![\w ]{1,30}=|[&\s"'\\]|\w{2,4};|$)|<(?!/)|\\(?![nrt"'\\\n])"""
    r"""|["'](?=[A-Za-z0-9]))+)"""
)
_STAND_IN = re.compile(
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*(?![^/:.-])|[a-z_]+$|\d$|env:)|%\w+%$"
    r"|%\(?\w*\)?s$|\{\{|#\{|\{\w*\}?$|</?[\w |-]*>|<[A-Za-z_-]+$|\[masked|\*{3}"
    r"|\W*$|(?i:x+|true|false|null|none|nil|undefined)\W*$"
)
_PLAIN_WORD = re.compile(
    r"\W*(?:[A-Z]?[a-z]+(?:[_.'/-][a-z]+)*|[A-Z_]+|v?\d{1,4}(?:[.,:/-]\d+)*[a-zA-Z%]{0,2}|)\W*"
)


def span_at(text: str, start: int) -> Span | None:
    """Without its quotes, or the punctuation that follows it."""
    start += text.startswith(('["', "['"), start)  # the first of a list
    if quoted := _QUOTED.match(text, start):
        return quoted.span(quoted.lastindex or 0)
    if bare := _BARE.match(text, start):
        return bare.start(1), bare.start(1) + len(bare[1].rstrip(",.)]}"))
    return None


def is_a_stand_in(value: str) -> bool:
    """A variable, a placeholder, or no value at all."""
    return _STAND_IN.match(value) is not None


def is_plain(value: str) -> bool:
    """Tell whether it is only prose, counts and dates."""
    return all(map(_PLAIN_WORD.fullmatch, value.split()))
