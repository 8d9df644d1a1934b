"""The widget in which the user types a line of text."""

import asyncio

from textual.content import Content
from textual.widgets import Input


class TextField(Input):
    """A one-line input with a title on its border."""

    def __init__(self, title: str, hint: str = "") -> None:
        super().__init__(placeholder=hint, select_on_focus=False)
        self.border_title = Content(title)

    async def wait_for_typing(self) -> None:
        """Wait until the characters typed so far are in `value`."""
        reached = asyncio.Event()
        if self.call_later(reached.set):
            await reached.wait()
