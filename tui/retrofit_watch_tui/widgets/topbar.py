"""The tabs, and how far the reading has got."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.board import Board
from retrofit_watch_tui.views.view import View
from retrofit_watch_tui.widgets.pane import MUTED


class TopBar(Static):
    _markup = ""

    def show(self, board: Board, views: Sequence[View], current: View) -> None:
        total = len(board.pending)
        read = sum(item.findings is not None for item in board.pending.values())
        markup = "[bold] retrofit-watch [/] "
        for index, view in enumerate(views):
            style = "bold reverse" if view is current else MUTED
            figure = view.figure if index == 0 or read == total else ""
            label = " ".join(filter(None, (view.name, figure)))
            markup += f"[@click=screen.show({index})][{style}] {label} [/][/] "
        if read < total:
            markup += f" [{MUTED}]reading {read}/{total}[/]"
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)
