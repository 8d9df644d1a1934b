"""Whether two loads are one version: the same text, but for what the client substituted.

A loaded text does not say where it was filled in. After `/deploy staging`, one "staging" may be
the argument and another the author's word. So a load keeps the values that may have been put in,
and two loads are compared with the values of both left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

MAX_VALUES = 20

_UNFILLED = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d|\$\{CLAUDE_\w{1,30}\}")
# What the transcript has no record of: a load-time command's output, and the client's variables.
_UNRECORDED = re.compile(r"!`[^`\n]{1,1000}`|```!\n.{1,4000}?```|\$\{CLAUDE_\w{1,30}\}", re.DOTALL)
_PLACEHOLDER = re.compile(f"({_UNRECORDED.pattern}|{_UNFILLED.pattern})", re.DOTALL)
_ANCHOR_CHARS = 40


@dataclass(frozen=True)
class Wording:
    """A skill's text, or one line of it, and the values in it that the client may have put in."""

    text: str
    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, candidates: Iterable[str]) -> Wording:
        values = []
        for value in dict.fromkeys(candidates):
            if "\n" in value:  # no author's word, and it would put the lines out of step
                text = text.replace(value, "")
            elif value and value in text:
                values.append(value)
        lines = (" ".join(line.split()) for line in text.split("\n"))
        return cls(
            "\n".join(filter(None, lines)),
            tuple(" ".join(value.split()) for value in values[:MAX_VALUES]),
        )

    def matches(self, other: Wording) -> bool:
        if self.text == other.text:
            return True
        values = sorted({*self.values, *other.values}, key=lambda value: (-len(value), value))
        return _without(self.text, values) == _without(other.text, values)


def as_written(loaded: str, source: str) -> str:
    """The loaded text, with its load-time commands and variables back in place of their output.

    Only the skill's file shows where they were. Each is found by the text on either side of it,
    so this also works when the file has changed elsewhere since.
    """
    if not _UNRECORDED.search(source):
        return loaded
    loaded += "\n"  # which was trimmed, if the last command printed nothing
    pieces = _PLACEHOLDER.split(source.replace("\r\n", "\n").strip())
    restored, position = [], 0
    for index in range(1, len(pieces), 2):
        before, after = pieces[index - 1][-_ANCHOR_CHARS:], pieces[index + 1][:_ANCHOR_CHARS]
        start = loaded.find(before, position)
        is_last = index + 2 == len(pieces) and not after
        end = len(loaded) if is_last else loaded.find(after, start + len(before))
        if start != -1 and end != -1:
            start += len(before)
            is_output = _UNRECORDED.fullmatch(pieces[index])
            restored += [loaded[position:start], pieces[index] if is_output else loaded[start:end]]
            position = end
    return "".join([*restored, loaded[position:]])


def _without(text: str, values: list[str]) -> list[str]:
    text = _UNFILLED.sub("", text)
    for value in values:
        text = text.replace(value, "")
    return "".join(text.split(" ")).split()
