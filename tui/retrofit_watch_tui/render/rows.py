"""The left-hand side: a row of the list, and History's table of retros."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from retrofit_watch.queue.entry import Outcome
from retrofit_watch_tui.render.text import MUTED, WARNING, Block, line
from retrofit_watch_tui.tabs.tab import Row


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


def record(skills: Sequence[tuple[str, Counter[Outcome | None]]]) -> Block:
    """The figures come first, so that a long name has the rest of the line."""
    table = [line("lessons none other", MUTED)]
    for name, retros in skills:
        lessons, none, other = (retros[each] for each in (Outcome.LESSONS, Outcome.NONE, None))
        table.append(line(name, lead=f"{lessons:>7}{none:>5}{other:>6} "))
    return table
