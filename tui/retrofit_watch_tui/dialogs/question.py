"""Something to read, and a few keys that answer it."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.render.text import Block
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane


class Question(Dialog[str]):
    """It answers with the key that was pressed."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(
        *((key, f"choose('{key}')") for key in ("enter", "escape", *"aeslpux"))
    )

    def __init__(
        self,
        heading: str,
        blocks: Sequence[Block],
        answers: dict[str, str],
        then: Callable[[str], object],
        asides: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """`answers` has a label for each key, `escape` too. The keys of `asides` leave it open."""
        super().__init__(then)
        self._heading, self._blocks, self._answers = heading, blocks, answers
        self._asides = asides or {}

    def compose(self) -> ComposeResult:
        pane = Pane()
        pane.show(self._blocks)
        offers = [
            Offer(key.replace("escape", "esc"), label, f"choose('{key}')")
            for key, label in self._answers.items()
        ]
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield from (pane, KeyBar(offers))

    async def action_choose(self, key: str) -> None:
        if key in self._asides:
            self._asides[key]()
        elif key in self._answers:
            await self.answer(key)
