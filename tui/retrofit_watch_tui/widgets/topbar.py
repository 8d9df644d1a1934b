"""The tabs, and how far the reading has got."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch.triage.index.updating import Progress
from retrofit_watch_tui.render.text import MUTED
from retrofit_watch_tui.tabs.tab import Tab


class TopBar(Static):
    _markup = ""

    def show(self, tabs: Sequence[Tab], current: Tab, progress: Progress | None) -> None:
        markup = "[bold] retrofit-watch [/]"
        for index, tab in enumerate(tabs):
            style = "bold reverse" if tab is current else MUTED
            label = " ".join(filter(None, (str(index + 1), tab.name, tab.figure)))
            markup += f"[@click=screen.show({index})][{style}] {label} [/][/]"
        if progress:
            markup += f" [{MUTED}]{progress.read}/{progress.total} read[/]"
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)
