"""The screen that shows the queue's rows while the main screen is being imported."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs import row
from retrofit_watch_tui.widgets.row_list import RowList
from retrofit_watch_tui.widgets.topbar import TopBar


class StartupScreen(Screen[None]):
    """A list of the pending entries, drawn where the main screen will draw them."""

    AUTO_FOCUS = ""

    def __init__(self, pending: list[Entry], now: float) -> None:
        super().__init__(classes="" if pending else "empty")
        newest_first = sorted(pending, key=lambda entry: entry.ts)[::-1]
        self._entries = {entry.id: entry for entry in newest_first}
        self._now = now

    def compose(self) -> ComposeResult:
        top = TopBar()
        row_list = RowList(self._draw_row)
        top.show([f"Queue {len(self._entries)}", "Patterns", "History", "Skills"], 0, "")
        row_list.set_heading("Queue", row.QUEUE_COLUMNS)
        row_list.show(list(self._entries), None)
        yield top
        yield Horizontal(Vertical(row_list, id="left"))

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.draw_row(row.unread_row(self._entries[key], self._now), width, selected=False)
