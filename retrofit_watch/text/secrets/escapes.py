"""Undoes one level of the escaping of JSON, a shell, XML or a URL, and remembers the way back.

What a tool puts before each line of a file goes too, as do the quotes between arguments.
"""

from __future__ import annotations

import bisect
import re
from typing import NamedTuple

_NAMED = {
    **{f"\\{each}": each for each in "\"'\\/"},
    "\\n": "\n",
    "\\r": "\r",
    "\\t": "\t",
    "'\\''": "'",
    "'\"'\"'": "'",
    "&quot;": '"',
    "&apos;": "'",
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
}
_ESCAPE = re.compile(
    "|".join(map(re.escape, _NAMED))
    + r"|\\u([0-9a-fA-F]{4})|%([02-7][0-9a-fA-F])|&#x([0-9a-fA-F]{1,4});|&#([0-9]{1,4});"
    r"|\n(?: {0,8}\d{1,7}[→\t]|\+|-(?=  |\t)|[\w./-]{0,200}[:-]\d{1,7}[:-](?!\d))"
    r"|\", ?\"(?=-|[^\"\n]{1,200}\" ?[,\]])|', ?'(?=-|[^'\n]{1,200}' ?[,\]])"
)


class UnescapedText(NamedTuple):
    text: str
    places: list[int]  # of the characters that were escaped
    shifts: list[int]  # how much longer the original is after so many of them

    def origin(self, index: int) -> int:
        return index + self.shifts[bisect.bisect_left(self.places, index)]


def undo(text: str) -> UnescapedText | None:
    """None if nothing is escaped."""
    places, shifts = [], [0]

    def character(escape: re.Match[str]) -> str:
        places.append(escape.start() - shifts[-1])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        if escape.lastindex is None:
            return _NAMED.get(escape[0], "\n" if escape[0][0] == "\n" else " ")
        return chr(int(escape[escape.lastindex], 10 if escape[4] else 16))

    plain = _ESCAPE.sub(character, text)
    return UnescapedText(plain, places, shifts) if places else None
