"""The tabs, and how far the reading or a review has got."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.render.text import MUTED

NAME = " retrofit-watch "


class TopBar(Static):
    _markup = ""

    def show(self, tabs: Sequence[str], current: int, news: str) -> None:
        """`news` is our own words. Where room is short, it takes that of the product's name."""
        markup, width = "", len(NAME + news) + 1
        for index, tab in enumerate(tabs):
            style = "bold reverse" if index == current else MUTED
            label = f"{index + 1} {tab}"
            markup += f"[@click=screen.show({index})][{style}] {label} [/][/]"
            width += len(label) + 2
        if not news or width <= self.screen.size.width:
            markup = f"[bold]{NAME}[/]{markup}"
        markup += f" [{MUTED}]{news}[/]" * bool(news)
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)
