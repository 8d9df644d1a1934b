"""The left-hand side: a row of the list, and History's table of retros."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from retrofit_watch.queue.entry import Outcome
from retrofit_watch_tui.render.text import MUTED, WARNING, Block, colour_of, line
from retrofit_watch_tui.tabs.row import Row


def row(data: Row, width: int, selected: bool) -> Content:
    name = Content.assemble(
        ("● " if selected else "", "$text-accent"), (data.name, MUTED if data.quiet else "bold")
    )
    room = max(1, width - len(data.figures) - 1)
    if data.status and data.where and not data.flag:  # the status is never the part that is cut
        name = name.truncate(max(6, room - len(data.where) - 1), ellipsis=True)
    name = name.pad_right(
        max(0, min(width // 3 - 1, 20, room - len(data.where) - 1) - name.cell_length)
    )
    where = data.where and f" {data.where}", MUTED if data.flag else colour_of(data.status)
    note = Content.assemble(
        " ",
        (data.flag and f"{data.flag}: ", colour_of(data.status, WARNING)),
        (data.note, f"italic {MUTED}" if data.quiet else ""),
    )
    lines = (Content.assemble(name, where), data.figures), (note, data.trend)
    return Content("\n").join(_justified(left, right, width) for left, right in lines)


def title(name: str, columns: str, width: int) -> str:
    """A list's border, with its columns' names over their figures."""
    rule = width - len(name) - len(columns) - 2
    return f"{name} {'─' * rule} {columns}" if rule > 0 else name


def _justified(left: Content, right: str, width: int) -> Content:
    room = max(1, width - len(right) - bool(right))
    return Content.assemble(
        left.truncate(room, ellipsis=True, pad=True), (right and f" {right}", MUTED)
    )


def record(skills: Sequence[tuple[str, Counter[Outcome | None]]]) -> Block:
    """The figures come first, so that a long name has the rest of the line."""
    table = [line("lessons none other", MUTED)]
    for name, retros in skills:
        lessons, none, other = (retros[each] for each in (Outcome.LESSONS, Outcome.NONE, None))
        table.append(line(name, lead=f"{lessons:>7}{none:>5}{other:>6} "))
    return table
