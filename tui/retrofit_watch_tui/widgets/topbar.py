"""The top line of the screen."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.render.text import MUTED

NAME = " retrofit-watch "


class TopBar(Static):
    """A line with the tabs, and the progress of the reading or of a review."""

    _markup = ""

    def show(self, tabs: Sequence[str], current: int, news: str) -> None:
        """Draw the tabs and `news`, which takes the place of the product's name if room is short.

        `news` is read as markup, so it must never hold foreign text.
        """
        markup = ""
        width = len(NAME + news) + 1
        for index, tab in enumerate(tabs):
            style = "bold reverse" if index == current else MUTED
            label = f"{index + 1} {tab}"
            markup += f"[@click=screen.show({index})][{style}] {label} [/][/]"
            width += len(label) + 2
        if not news or width <= self.screen.size.width:
            markup = f"[bold]{NAME}[/]{markup}"
        if news:
            markup += f" [{MUTED}]{news}[/]"
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)
