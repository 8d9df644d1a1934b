"""The tabs, and how far the reading has got."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch.triage.board import Board
from retrofit_watch_tui.render.text import MUTED
from retrofit_watch_tui.tabs.tab import Tab


class TopBar(Static):
    _markup = ""

    def show(self, board: Board, tabs: Sequence[Tab], current: Tab) -> None:
        total = len(board.pending)
        read = sum(case.is_read for case in board.pending.values())
        markup = "[bold] retrofit-watch [/] "
        for index, tab in enumerate(tabs):
            style = "bold reverse" if tab is current else MUTED
            figure = tab.figure if index == 0 or read == total else ""
            label = " ".join(filter(None, (tab.name, figure)))
            markup += f"[@click=screen.show({index})][{style}] {label} [/][/] "
        if read < total:
            markup += f" [{MUTED}]reading {read}/{total}[/]"
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)
