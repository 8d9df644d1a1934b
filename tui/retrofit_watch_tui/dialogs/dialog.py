"""What every dialog has in common: it answers before the next key is looked at."""

import inspect
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.screen import ModalScreen

T = TypeVar("T")


class Dialog(ModalScreen[None], Generic[T]):
    """`dismiss` would queue its callback behind the keys typed ahead, and may run twice."""

    def __init__(self, then: Callable[[T], object] = bool) -> None:
        super().__init__()
        self._then = then

    def action_close(self) -> bool:
        if is_open := self.app.screen is self:
            self.app.pop_screen()
        return is_open

    async def answer(self, result: T) -> None:
        if self.action_close() and inspect.isawaitable(done := self._then(result)):
            await done
