"""Tells whether two loads of a skill are the same text, apart from what the client substituted.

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
# The transcript has no record of a load-time command's output, or of the client's variables.
_UNRECORDED = re.compile(r"!`[^`\n]{1,1000}`|```!\n.{1,4000}?```|\$\{CLAUDE_\w{1,30}\}", re.DOTALL)
PLACEHOLDER = re.compile(f"({_UNRECORDED.pattern}|{UNFILLED.pattern})", re.DOTALL)
_ANCHOR_CHARS = 40  # how much text on each side of a placeholder is used to find its place


@dataclass(frozen=True)
class Wording:
    """A skill's text, or one line of it, and the values in it that the client may have put in."""

    text: str
    values: tuple[str, ...] = ()

    @classmethod
    def from_candidates(cls, text: str, candidates: Iterable[str]) -> Wording:
        """Build a wording whose values are the candidates that occur in `text`."""
        values = []
        for value in dict.fromkeys(candidates):
            if "\n" in value:
                # A value of several lines is not the author's, and would shift the line numbers.
                text = text.replace(value, "")
            elif value.strip() and value in text:
                values.append(value)
        return cls(text, tuple(values[:MAX_VALUES]))

    def matches(self, other: Wording) -> bool:
        """Tell whether the two wordings are the same version."""
        return self.text == other.text or self.align_lines(other) is not None

    def align_lines(self, other: Wording) -> dict[int, int] | None:
        """Map the index of each line that has words to the index of the same line in `other`.

        Return None if the two wordings are different versions.
        """
        values = {*self.values, *other.values}
        if _differ_at_first_change(self.text, other.text, values):
            return None
        lines = _index_nonempty_keys(self.text, values)
        other_lines = _index_nonempty_keys(other.text, values)
        if list(lines.values()) != list(other_lines.values()):
            return None
        return dict(zip(lines, other_lines))


def comparison_keys(text: str, values: Iterable[str]) -> list[str]:
    """Return a key to compare each line by: the line without `values`, placeholders or spacing."""
    return (
        remove_values(text, values).replace(" ", "").replace("\t", "").replace("\r", "").split("\n")
    )


def _differ_at_first_change(text: str, other: str, values: set[str]) -> bool:
    """Tell quickly that two texts are different versions, by the first lines that are unequal."""
    for line, other_line in zip(text.split("\n"), other.split("\n")):
        if line != other_line:
            key, other_key = comparison_keys(f"{line}\n{other_line}", values)
            if not (key and other_key):  # from here on the lines may be out of step
                return False
            if key != other_key:
                return True
    return False


def _index_nonempty_keys(text: str, values: Iterable[str]) -> dict[int, str]:
    """Return the key of each line that has words, by the line's index."""
    return {index: key for index, key in enumerate(comparison_keys(text, values)) if key}


def remove_values(text: str, values: Iterable[str]) -> str:
    """Remove `values`, and the placeholders that the client fills with values, from a text."""
    text = UNFILLED.sub("", text)
    for value in sorted(values, key=lambda value: (-len(value), value)):
        text = text.replace(value, "")
    return text


def is_filled_in(written: str, loaded: str) -> bool:
    """Tell whether a loaded text equals the written text, apart from spacing and placeholders."""
    literals = (" ".join(piece.split()) for piece in PLACEHOLDER.split(written)[::2])
    body = " ".join(loaded.partition(TRAILER)[0].split())
    return bool(body) and templates.matches_template(templates.HOLE.join(literals), body)


def restore_placeholders(loaded: str, source: str) -> str:
    """Put a loaded text's load-time commands and variables back in place of their output.

    Only `source`, the text of the skill's file, shows where they were. Each is found by the text
    on either side of it, so this also works when the file has changed elsewhere since.
    """
    if not _UNRECORDED.search(source):
        return loaded
    loaded += "\n"  # the last line break was trimmed if the last command printed nothing
    # Literal text is at the even indexes, and placeholders are at the odd ones.
    pieces = PLACEHOLDER.split(source.replace("\r\n", "\n").strip())
    restored = []
    position = 0
    for index in range(1, len(pieces), 2):
        before = pieces[index - 1][-_ANCHOR_CHARS:]
        placeholder = pieces[index]
        after = pieces[index + 1][:_ANCHOR_CHARS]
        start = loaded.find(before, position)
        if start == -1:
            continue
        start += len(before)
        ends_the_text = index + 2 == len(pieces) and not after
        end = len(loaded) if ends_the_text else loaded.find(after, start)
        if end == -1:
            continue
        restored.append(loaded[position:start])
        restored.append(placeholder if _UNRECORDED.fullmatch(placeholder) else loaded[start:end])
        position = end
    restored.append(loaded[position:])
    return "".join(restored)
