"""Asks the user to choose from a list."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.row_list import RowList
from retrofit_watch_tui.widgets.text_field import TextField


class ChoiceDialog(Dialog[str]):
    """A list that answers with the chosen item's name."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("enter", "accept"), ("escape,ctrl+p", "close"), ("down", "move(1)"), ("up", "move(-1)")
    )

    def __init__(
        self,
        heading: str,
        choices: Mapping[str, str],
        then: Callable[[str], object],
        narrows: bool = False,
    ) -> None:
        """List `choices`, which maps each name to a line about it.

        With `narrows`, typing narrows the list.
        """
        super().__init__(then)
        self._heading = heading
        self._choices = choices
        self._list = RowList(self._draw_row)
        self._field = TextField("", "Type to narrow the list")
        self._field.display = narrows
        self._narrowed_by = ""
        self._list.show(list(choices), None)

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield self._field
            yield self._list
            yield KeyBar(
                [FooterKey("enter", "Choose", "accept"), FooterKey("esc", "Cancel", "close")]
            )

    def on_mount(self) -> None:
        self.set_focus(self._field if self._field.display else self._list)

    def on_input_changed(self) -> None:
        if (typed := self._field.value.casefold()) != self._narrowed_by:
            self._narrowed_by = typed
            matching = [
                name
                for name in self._choices
                if all(word in name.casefold() for word in typed.split())
            ]
            self._list.show(matching, None)

    def action_move(self, by: int) -> None:
        self._list.action_move(by)

    async def action_accept(self) -> None:
        await self._field.wait_for_typing()
        self.on_input_changed()
        if self._list.cursor is not None:
            await self.answer(self._list.cursor)

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.draw_row(Row(key, "", "", self._choices[key]), width, selected=False)
