"""The base class of the dialogs."""

import inspect
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.screen import ModalScreen

T = TypeVar("T")


class Dialog(ModalScreen[None], Generic[T]):
    """A modal screen that passes its answer to `then` before the next key is handled.

    Textual's `dismiss` would queue its callback behind the keys typed ahead, and may run twice.
    """

    def __init__(self, then: Callable[[T], object] | None = None) -> None:
        super().__init__()
        self._then = then

    def action_close(self) -> bool:
        """Close the dialog if it is the top screen, and tell whether it was."""
        if is_open := self.app.screen is self:
            self.app.pop_screen()
        return is_open

    async def answer(self, result: T) -> None:
        """Close the dialog and pass on the result, unless the dialog is closed already."""
        was_open = self.action_close()
        if was_open and self._then:
            outcome = self._then(result)
            if inspect.isawaitable(outcome):
                await outcome
