"""Whether two loads are one version: the same text, but for what the client substituted.

A loaded text does not say where it was filled in. After `/deploy staging`, one "staging" may be
the argument and another the author's word. So a load keeps the values that may have been put in,
and two loads are compared with the values of both left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from retrofit_watch.skills import templates

MAX_VALUES = 20
# The client adds the arguments at the end when the skill has no place for them.
TRAILER = "\n\nARGUMENTS: "

UNFILLED = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d|\$\{CLAUDE_\w{1,30}\}")
# What the transcript has no record of: a load-time command's output, and the client's variables.
_UNRECORDED = re.compile(r"!`[^`\n]{1,1000}`|```!\n.{1,4000}?```|\$\{CLAUDE_\w{1,30}\}", re.DOTALL)
PLACEHOLDER = re.compile(f"({_UNRECORDED.pattern}|{UNFILLED.pattern})", re.DOTALL)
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
            elif value.strip() and value in text:
                values.append(value)
        return cls(text, tuple(values[:MAX_VALUES]))

    def matches(self, other: Wording) -> bool:
        return self.text == other.text or self.aligned(other) is not None

    def aligned(self, other: Wording) -> dict[int, int] | None:
        """If the two are one version: for each line that has words, its index in the other."""
        values = {*self.values, *other.values}
        ours, theirs = (keys(each.text, values) for each in (self, other))
        if list(filter(None, ours)) != list(filter(None, theirs)):
            return None
        return dict(zip(*([n for n, key in enumerate(each) if key] for each in (ours, theirs))))


def keys(text: str, values: Iterable[str]) -> list[str]:
    """Each line without these values, the places for them, and its spacing."""
    return without(text, values).replace(" ", "").replace("\t", "").replace("\r", "").split("\n")


def without(text: str, values: Iterable[str]) -> str:
    text = UNFILLED.sub("", text)
    for value in sorted(values, key=lambda value: (-len(value), value)):
        text = text.replace(value, "")
    return text


def is_filled_in(written: str, loaded: str) -> bool:
    """Tell whether a loaded text is the written one, but for its spacing and its placeholders."""
    pieces = (" ".join(each.split()) for each in PLACEHOLDER.split(written)[::2])
    body = " ".join(loaded.partition(TRAILER)[0].split())
    return bool(body) and templates.fills(templates.HOLE.join(pieces), body)


def as_written(loaded: str, source: str) -> str:
    """The loaded text, with its load-time commands and variables back in place of their output.

    Only the skill's file shows where they were. Each is found by the text on either side of it,
    so this also works when the file has changed elsewhere since.
    """
    if not _UNRECORDED.search(source):
        return loaded
    loaded += "\n"  # which was trimmed, if the last command printed nothing
    pieces = PLACEHOLDER.split(source.replace("\r\n", "\n").strip())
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
