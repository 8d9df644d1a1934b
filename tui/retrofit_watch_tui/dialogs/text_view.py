"""Shows a full screen of text: the conversation, a diff, or the help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render.text import Block
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane


class TextViewDialog(Dialog[None]):
    """A scrolling text, opened at the block whose index is `marked`."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("escape,q,enter,question_mark", "close")
    )

    def __init__(self, heading: str, blocks: Sequence[Block], marked: int | None = None) -> None:
        super().__init__()
        self._heading = heading
        self._blocks = blocks
        self._marked = marked

    def compose(self) -> ComposeResult:
        pane = Pane()
        pane.border_title = Content(self._heading)
        pane.show(self._blocks, self._marked)
        self.call_after_refresh(pane.reveal_marked, context=7)
        yield pane
        yield KeyBar([FooterKey("esc", "Back", "close")])
