"""Plain data to styled text. Foreign text goes in through `Content(…)`, never through markup."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from retrofit_watch.evidence.conversation import Message
from retrofit_watch_tui.views.view import Row
from retrofit_watch_tui.widgets.pane import MUTED, Block, Paragraph

ERROR = "$text-error"
WARNING = "$text-warning"
SUCCESS = "$text-success"


def line(text: str, style: str = "", lead: str = "") -> Paragraph:
    return Paragraph(Content.styled(text, style) if style else Content(text), lead)


def prose(paragraphs: Sequence[str]) -> list[Block]:
    return [[line(text, "" if index else "bold")] for index, text in enumerate(paragraphs)]


def row(data: Row, width: int, selected: bool) -> Content:
    room = max(1, width - len(data.figures) - 1)
    name = Content.assemble(
        ("● " if selected else "", "$text-accent"), (data.name, MUTED if data.quiet else "bold")
    )
    name = name.pad_right(max(0, min(width // 3 - 1, 16) - name.cell_length))
    head = Content.assemble(name, " ", (data.where, MUTED)).truncate(room, ellipsis=True, pad=True)
    note = Content.assemble(
        " ",
        (data.flag and f"{data.flag} · ", WARNING),
        (data.note, f"italic {MUTED}" if data.quiet else ""),
    )
    figures = (data.figures, MUTED)
    return Content.assemble(head, " ", figures, "\n", note.truncate(width, ellipsis=True))


def facts(labelled: Sequence[tuple[str, str]]) -> Block:
    width = max(len(label) for label, _ in labelled) + 2
    return [line(value, MUTED, label.ljust(width)) for label, value in labelled]


def record(skills: Sequence[tuple[str, Counter[str | None]]]) -> Block:
    def cells(name: str, *figures: object) -> str:
        return "{:<13.12}{:>7}{:>5}{:>6}".format(name, *figures)

    table = [line(cells("", "lessons", "none", "other"), MUTED)]
    for name, outcomes in skills:
        lessons, none = outcomes["lessons"], outcomes["none"]
        table.append(line(cells(name, lessons, none, outcomes.total() - lessons - none)))
    return table


def message(data: Message) -> Block:
    colour = {"error": ERROR, "user": "$text-accent", "call": "$text-primary"}.get(data.role, "")
    head = Content.assemble((data.heading, f"bold {colour}"), (f"  line {data.line}", MUTED))
    body = MUTED if data.role in ("result", "skill") else ""
    return [Paragraph(head), line(data.text or "(no output)", body, "  ")]


def diff(patch: str) -> Block:
    styles = {"+": SUCCESS, "-": WARNING, "@": MUTED}
    return [
        line(text.removeprefix("diff --git a/").partition(" b/")[0], "bold")
        if text.startswith("diff --git ")
        else line(text[1:], styles.get(text[:1], ""), text[:1])
        for text in patch.split("\n")
        if not text.startswith(("index ", "--- a/", "+++ b/"))
    ]
