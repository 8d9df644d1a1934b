"""The queue's rows, where the main screen will have them. It shows while that one is imported."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs import row
from retrofit_watch_tui.widgets.rows import RowList
from retrofit_watch_tui.widgets.topbar import TopBar


class Opening(Screen[None]):
    AUTO_FOCUS = ""

    def __init__(self, pending: list[Entry], now: float) -> None:
        super().__init__(classes="" if pending else "empty")
        newest_first = sorted(pending, key=lambda each: each.ts)[::-1]
        self._entries, self._now = {each.id: each for each in newest_first}, now

    def compose(self) -> ComposeResult:
        top, listed = TopBar(), RowList(self._draw_row, on_move=bool)
        top.show([f"Queue {len(self._entries)}", "Patterns", "History", "Skills"], 0, "")
        listed.name_columns("Queue", row.QUEUE_COLUMNS)
        listed.show(list(self._entries), None)
        yield from (top, Horizontal(Vertical(listed, id="left")))

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.row(row.of_unread(self._entries[key], self._now), width, selected=False)
