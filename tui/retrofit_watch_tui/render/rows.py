"""Lays out the left-hand side: a row of the list, and History's table of retros."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from retrofit_watch.queue.entry import Outcome
from retrofit_watch_tui.render.text import MUTED, WARNING, Block, colour_of, line
from retrofit_watch_tui.tabs.row import Row


def draw_row(row: Row, width: int, selected: bool) -> Content:
    """Lay out a row as two lines of `width` cells."""
    name = Content.assemble(
        ("● " if selected else "", "$text-accent"), (row.name, MUTED if row.quiet else "bold")
    )
    room = max(1, width - len(row.figures) - 1)
    room_for_name = room - len(row.where) - 1
    if row.status and row.where and not row.flag:  # the status is never the part that is cut
        name = name.truncate(max(6, room_for_name), ellipsis=True)
    name_column = min(width // 3 - 1, 20, room_for_name)
    name = name.pad_right(max(0, name_column - name.cell_length))
    where = f" {row.where}" if row.where else ""
    where_style = MUTED if row.flag else colour_of(row.status)
    note = Content.assemble(
        " ",
        (f"{row.flag}: " if row.flag else "", colour_of(row.status, WARNING)),
        (row.note, f"italic {MUTED}" if row.quiet else ""),
    )
    first_line = _justified(Content.assemble(name, (where, where_style)), row.figures, width)
    return Content("\n").join([first_line, _justified(note, row.trend, width)])


def title(name: str, columns: str, width: int) -> str:
    """Return the title of a list's border, with the columns' names over their figures."""
    rule = width - len(name) - len(columns) - 2
    return f"{name} {'─' * rule} {columns}" if rule > 0 else name


def _justified(left: Content, right: str, width: int) -> Content:
    """Fill `width` with `left` and `right` at its two ends, cutting `left` if need be."""
    suffix = f" {right}" if right else ""
    room = max(1, width - len(suffix))
    return Content.assemble(left.truncate(room, ellipsis=True, pad=True), (suffix, MUTED))


def retro_table(skills: Sequence[tuple[str, Counter[Outcome | None]]]) -> Block:
    """Lay out each skill's count of retros by outcome.

    The figures come first, so that a long name has the rest of the line.
    """
    table = [line("lessons none other", MUTED)]
    for name, retros in skills:
        lessons, none, other = (
            retros[outcome] for outcome in (Outcome.LESSONS, Outcome.NONE, None)
        )
        table.append(line(name, lead=f"{lessons:>7}{none:>5}{other:>6} "))
    return table
