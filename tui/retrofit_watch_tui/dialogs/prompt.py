"""A question that is answered with a line of text."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.widgets.field import Field
from retrofit_watch_tui.widgets.keybar import KeyBar


class Prompt(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(("enter", "accept"), ("escape", "close"))

    def __init__(
        self,
        heading: str,
        explanation: str,
        then: Callable[[str], object],
        may_be_empty: bool = False,
    ) -> None:
        super().__init__(then)
        self._may_be_empty = may_be_empty
        self._heading, self._explanation, self._field = heading, explanation, Field("")

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield Static(Content(self._explanation), classes="explanation")
            yield self._field
            yield KeyBar([Offer("enter", "OK", "accept"), Offer("esc", "Cancel", "close")])

    def on_mount(self) -> None:
        self.set_focus(self._field)

    async def action_accept(self) -> None:
        await self._field.catch_up()
        if (text := self._field.value.strip()) or self._may_be_empty:
            await self.answer(text)
        else:
            self.action_close()
