"""A full screen of text: the conversation, a diff, or the help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from retrofit_watch_tui.keymap import in_order
from retrofit_watch_tui.render.text import Block
from retrofit_watch_tui.widgets.pane import Pane


class Reading(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        ("escape", "dismiss", "Back"), ("q,enter,question_mark", "dismiss")
    )

    def __init__(self, heading: str, blocks: Sequence[Block], marked: int | None = None) -> None:
        super().__init__()
        self._heading, self._blocks, self._marked = heading, blocks, marked

    def compose(self) -> ComposeResult:
        yield Pane()
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        pane = self.query_one(Pane)
        pane.border_title = Content(self._heading)
        pane.show(self._blocks, self._marked)
        self.call_after_refresh(pane.reveal_marked, context=7)
