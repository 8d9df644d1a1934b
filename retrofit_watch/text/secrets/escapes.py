"""Undoes one level of JSON, shell, XML or URL escaping, and maps offsets back to the original.

It also removes the prefix that a tool puts on each line of a file, and the quotes between the
arguments in a list.
"""

from __future__ import annotations

import bisect
import re
from typing import NamedTuple

# Maps each fixed escape to the character that it stands for.
_NAMED = {
    **{f"\\{character}": character for character in "\"'\\/"},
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
# Matches a fixed escape, a character's code (groups 1 to 3 in hex, group 4 in decimal), a line
# break with a line number or a diff's mark after it, or the `", "` between two arguments.
_ESCAPE = re.compile(
    "|".join(map(re.escape, _NAMED))
    + r"|\\u([0-9a-fA-F]{4})|%([02-7][0-9a-fA-F])|&#x([0-9a-fA-F]{1,4});|&#([0-9]{1,4});"
    r"|\n(?: {0,8}\d{1,7}[→\t]|\+|-(?=  |\t)|[\w./-]{0,200}[:-]\d{1,7}[:-](?!\d))"
    r"|\", ?\"(?=-|[^\"\n]{1,200}\" ?[,\]])|', ?'(?=-|[^'\n]{1,200}' ?[,\]])"
)


class UnescapedText(NamedTuple):
    """A text with one level of escaping undone."""

    text: str
    places: list[int]  # the indexes in `text` of the characters that were escaped
    shifts: list[int]  # `shifts[n]` is how much longer the original is after n escapes

    def original_index(self, index: int) -> int:
        """Convert an index in the unescaped text to the index in the original text."""
        return index + self.shifts[bisect.bisect_left(self.places, index)]


def undo(text: str) -> UnescapedText | None:
    """Undo one level of escaping in the text. Return None if nothing is escaped."""
    places = []
    shifts = [0]

    def unescape(escape: re.Match[str]) -> str:
        """Return the one character that replaces an escape, and record its place."""
        places.append(escape.start() - shifts[-1])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        if escape.lastindex is not None:
            base = 10 if escape[4] else 16
            return chr(int(escape[escape.lastindex], base))
        if escape[0] in _NAMED:
            return _NAMED[escape[0]]
        return "\n" if escape[0][0] == "\n" else " "

    unescaped = _ESCAPE.sub(unescape, text)
    return UnescapedText(unescaped, places, shifts) if places else None
