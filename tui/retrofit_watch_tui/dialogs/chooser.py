"""A list to choose from, which typing narrows."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.widgets.field import Field
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.rows import RowList


class Chooser(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        ("enter", "accept"), ("escape,ctrl+p", "close"), ("down", "move(1)"), ("up", "move(-1)")
    )

    def __init__(
        self,
        heading: str,
        choices: Mapping[str, str],
        then: Callable[[str], object],
        narrows: bool = False,
    ) -> None:
        """`choices` has a line about each."""
        super().__init__(then)
        self._heading, self._choices = heading, choices
        self._list, self._field = RowList(self._draw, bool), Field("", "Type to narrow the list")
        self._field.display, self._narrowed_by = narrows, ""
        self._list.show(list(choices), None)

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield from (self._field, self._list)
            yield KeyBar([Offer("enter", "Choose", "accept"), Offer("esc", "Cancel", "close")])

    def on_mount(self) -> None:
        self.set_focus(self._field if self._field.display else self._list)

    def on_input_changed(self) -> None:
        if (typed := self._field.value.casefold()) != self._narrowed_by:
            self._narrowed_by = typed
            fitting = [e for e in self._choices if all(w in e.casefold() for w in typed.split())]
            self._list.show(fitting, None)

    def action_move(self, by: int) -> None:
        self._list.action_move(by)

    async def action_accept(self) -> None:
        await self._field.catch_up()
        self.on_input_changed()
        if self._list.cursor is not None:
            await self.answer(self._list.cursor)

    def _draw(self, key: str, width: int) -> Content:
        return rows.row(Row(key, "", "", self._choices[key]), width, False)
