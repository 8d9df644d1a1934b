"""The pieces that a pane is made of, and the colours."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content

ERROR = "$text-error"
WARNING = "$text-warning"
SUCCESS = "$text-success"
MUTED = "$foreground 65%"


@dataclass(frozen=True)
class Paragraph:
    """Text that wraps under itself, clear of its `lead`."""

    text: Content
    lead: str = ""


Block = list[Paragraph]


def line(text: str, style: str = "", lead: str = "") -> Paragraph:
    return Paragraph(Content.styled(text, style) if style else Content(text), lead)


def prose(paragraphs: Sequence[str]) -> list[Block]:
    return [[line(text, "" if index else "bold")] for index, text in enumerate(paragraphs)]


def facts(labelled: Sequence[tuple[str, str]]) -> Block:
    width = max(len(label) for label, _ in labelled) + 2
    return [line(value, MUTED, label.ljust(width)) for label, value in labelled]
