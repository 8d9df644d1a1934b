"""Shows the whole of a text before it is copied elsewhere."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render.text import line
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane


class PreviewDialog(Dialog[str]):
    """A text in which `enter` turns the page, and accepts the text on the last page."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("enter", "go_on"), ("escape,q", "close")
    )

    def __init__(self, heading: str, text: str, verb: str, then: Callable[[str], object]) -> None:
        super().__init__(then)
        self._text = text
        self._verb = verb  # the label of `enter` on the last page
        self._keys = KeyBar()
        self._pane = Pane()
        self._pane.border_title = Content(heading)

    def compose(self) -> ComposeResult:
        yield self._pane
        yield self._keys

    def on_mount(self) -> None:
        self._pane.show([list(map(line, self._text.rstrip().split("\n")))])
        self.watch(self._pane, "scroll_y", self._update_keys)

    def on_resize(self) -> None:
        self.call_after_refresh(self._update_keys)

    async def action_go_on(self) -> None:
        if self._pane.shows_its_end:
            await self.answer("enter")
        else:
            self._pane.scroll_one_page()

    def _update_keys(self) -> None:
        label = self._verb if self._pane.shows_its_end else "Read on"
        self._keys.show([FooterKey("enter", label, "go_on"), FooterKey("esc", "Back", "close")])
