"""Defines the paragraphs and blocks that a pane is made of, and the colours."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from textual.content import Content

if TYPE_CHECKING:  # the startup screen needs the colours, and must not import triage
    from retrofit_watch.triage.patterns.pattern import Status

ERROR = "$text-error"
WARNING = "$text-warning"
SUCCESS = "$text-success"
MUTED = "$foreground 65%"


STATUS_COLOURS = {
    "came_back": ERROR,
    "new": WARNING,
    "seen_again": WARNING,
    "old_copy": WARNING,
    "filed": "$text-primary",
    "mended": "$text-primary",
    "holding": SUCCESS,
}


@dataclass(frozen=True)
class Paragraph:
    """A text that wraps under itself, to the right of its `lead`."""

    text: Content
    lead: str = ""  # a prefix for the first line; the later lines are indented by its width
    lead_style: str = MUTED
    aside: str = ""  # a note at the right edge
    max_lines: int = 0  # the most lines that it may take once wrapped; 0 for any number
    focus: str = ""  # the words that stay in sight if it is cut to `max_lines`


Block = list[Paragraph]


def line(text: str, style: str = "", lead: str = "") -> Paragraph:
    """Make a paragraph of plain text in one style."""
    return Paragraph(Content.styled(text, style) if style else Content(text), lead)


BLANK = line("")


def heading(title: str, aside: str = "") -> Paragraph:
    return Paragraph(Content.styled(title, "bold"), aside=aside)


def indented(block: Block) -> Block:
    return [replace(paragraph, lead=f"  {paragraph.lead}") for paragraph in block]


def colour_of(status: "Status | None", otherwise: str = MUTED) -> str:
    """Return a status's colour, or `otherwise` if there is no status."""
    return STATUS_COLOURS.get(status.value, MUTED) if status else otherwise


def prose(paragraphs: Sequence[str]) -> list[Block]:
    """Make a block of each paragraph, with the first in bold."""
    return [[line(text, "" if index else "bold")] for index, text in enumerate(paragraphs)]


def facts(labelled: Sequence[tuple[str, str]]) -> Block:
    """Lay out (label, value) pairs in two columns."""
    width = max(len(label) for label, _ in labelled) + 2
    return [line(value, MUTED, label.ljust(width)) for label, value in labelled]


def highlighted(before: str, after: str, colour: str) -> Content:
    """Return `after`, with the words that are new since `before` marked."""
    words = list(re.finditer(r"\S+", after))
    matcher = difflib.SequenceMatcher(None, before.split(), [word[0] for word in words], False)
    content = Content(after)
    for change, _, _, start, end in matcher.get_opcodes():
        if change in ("replace", "insert"):
            span = words[start].start(), words[end - 1].end()
            content = content.stylize(f"bold underline {colour}", *span)
    return content
