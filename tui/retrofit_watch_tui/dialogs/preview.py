"""A text that is about to leave the screen, shown whole first."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.render.text import line
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane


class Preview(Dialog[str]):
    """`enter` goes on to the next page, and on the last one it accepts the text."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(("enter", "go_on"), ("escape,q", "close"))

    def __init__(self, heading: str, text: str, verb: str, then: Callable[[str], object]) -> None:
        super().__init__(then)
        self._pane, self._keys, self._text, self._verb = Pane(), KeyBar(), text, verb
        self._pane.border_title = Content(heading)

    def compose(self) -> ComposeResult:
        yield from (self._pane, self._keys)

    def on_mount(self) -> None:
        self._pane.show([list(map(line, self._text.rstrip().split("\n")))])
        self.watch(self._pane, "scroll_y", self._offer_keys)

    def on_resize(self) -> None:
        self.call_after_refresh(self._offer_keys)

    async def action_go_on(self) -> None:
        if self._pane.shows_its_end:
            await self.answer("enter")
        else:
            self._pane.read_on()

    def _offer_keys(self) -> None:
        label = self._verb if self._pane.shows_its_end else "Read on"
        self._keys.show([Offer("enter", label, "go_on"), Offer("esc", "Back", "close")])
