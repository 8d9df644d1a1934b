"""Plain data to styled text. Foreign text goes in through `Content(…)`, never through markup."""

from collections.abc import Sequence

from textual.content import Content

from retrofit_watch.evidence.conversation import Message
from retrofit_watch_tui.views.view import Card, Row
from retrofit_watch_tui.widgets.pane import Block, Paragraph

MUTED = "$text-muted"
ERROR = "$text-error"


def line(text: str, style: str = "", lead: str = "") -> Paragraph:
    return Paragraph(Content.styled(text, style) if style else Content(text), lead)


def prose(paragraphs: Sequence[str]) -> list[Block]:
    return [[line(text, "" if index else "bold")] for index, text in enumerate(paragraphs)]


def row(data: Row, width: int, selected: bool = False) -> Content:
    room = width - len(data.figures) - 2
    name = Content.styled(("● " if selected else "") + data.name, "" if data.quiet else "bold")
    name = name.pad_right(max(0, room // 3 + 1 - name.cell_length))
    head = Content.assemble(name, " ", (data.where, MUTED)).truncate(room, ellipsis=True, pad=True)
    note = Content.assemble(
        " ",
        (data.flag and f"{data.flag} · ", "bold $text-warning"),
        (data.note, f"italic {MUTED}" if data.quiet else ""),
    )
    return Content.assemble(head, " ", data.figures, "\n", note.truncate(width - 1, ellipsis=True))


def card(data: Card, position: str) -> Block:
    point = data.point
    head = " · ".join(filter(None, (point.kind, point.tool, f"line {point.line}")))
    block = [line(head, "bold", f"{position}  ")]
    if point.input:
        block.append(line(point.input, lead="$ " if point.tool == "Bash" else ""))
    return [*block, line(point.text, ERROR)]


def facts(labelled: Sequence[tuple[str, str]]) -> Block:
    width = max(len(label) for label, _ in labelled) + 2
    return [line(value, MUTED, label.ljust(width)) for label, value in labelled]


def message(data: Message) -> Block:
    colour = {"error": ERROR, "user": "$text-accent", "call": "$text-primary"}.get(data.role, "")
    head = Content.assemble((data.heading, f"bold {colour}"), (f"  line {data.line}", MUTED))
    body = MUTED if data.role in ("result", "skill") else ""
    return [Paragraph(head), line(data.text or "(no output)", body, "  ")]
