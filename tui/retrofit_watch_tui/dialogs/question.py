"""Asks a question that is answered with one key."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content

from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render.text import Block
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane

ANSWER_KEYS = ("enter", "escape", *"aeslpuwx")


class QuestionDialog(Dialog[str]):
    """A text with a few keys below it, which answers with the key that was pressed."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        *((key, f"choose('{key}')") for key in ANSWER_KEYS)
    )

    def __init__(
        self,
        heading: str,
        blocks: Sequence[Block],
        answers: dict[str, str],
        then: Callable[[str], object] | None = None,
        asides: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """Offer `answers`, which has a label for each key, including `escape`.

        A key in `asides` calls its function, and leaves the dialog open.
        """
        assert set(answers) <= set(ANSWER_KEYS), "a key that is offered must be bound"
        super().__init__(then)
        self._heading = heading
        self._blocks = blocks
        self._answers = answers
        self._asides = asides or {}

    def compose(self) -> ComposeResult:
        pane = Pane()
        pane.show(self._blocks)
        footer_keys = [
            FooterKey(key.replace("escape", "esc"), label, f"choose('{key}')")
            for key, label in self._answers.items()
        ]
        with Vertical(classes="box") as box:
            box.border_title = Content(self._heading)
            yield pane
            yield KeyBar(footer_keys)

    async def action_choose(self, key: str) -> None:
        if key in self._asides:
            self._asides[key]()
        elif key in self._answers:
            await self.answer(key)
