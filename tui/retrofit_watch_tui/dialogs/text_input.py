"""Asks the user to type a line of text."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.text_field import TextField


class TextInputDialog(Dialog[str]):
    """A field that answers with its text. An empty one cancels, unless `may_be_empty`."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("enter", "accept"), ("escape", "close")
    )

    def __init__(
        self,
        heading: str,
        explanation: str,
        then: Callable[[str], object],
        may_be_empty: bool = False,
    ) -> None:
        super().__init__(then)
        self._may_be_empty = may_be_empty
        self._heading = heading
        self._explanation = explanation
        self._field = TextField("")

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield Static(Content(self._explanation), classes="explanation")
            yield self._field
            yield KeyBar([FooterKey("enter", "OK", "accept"), FooterKey("esc", "Cancel", "close")])

    def on_mount(self) -> None:
        self.set_focus(self._field)

    async def action_accept(self) -> None:
        await self._field.wait_for_typing()
        if (text := self._field.value.strip()) or self._may_be_empty:
            await self.answer(text)
        else:
            self.action_close()
