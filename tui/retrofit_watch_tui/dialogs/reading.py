"""A full screen of text: the conversation, a diff, or the help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.render.text import Block
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane


class Reading(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(("escape,q,enter,question_mark", "close"))

    def __init__(self, heading: str, blocks: Sequence[Block], marked: int | None = None) -> None:
        super().__init__()
        self._heading, self._blocks, self._marked = heading, blocks, marked

    def compose(self) -> ComposeResult:
        pane = Pane()
        pane.border_title = Content(self._heading)
        pane.show(self._blocks, self._marked)
        self.call_after_refresh(pane.reveal_marked, context=7)
        yield from (pane, KeyBar([Offer("esc", "Back", "close")]))
