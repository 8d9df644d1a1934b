"""A line of text to type."""

import asyncio

from textual.content import Content
from textual.widgets import Input


class Field(Input):
    def __init__(self, title: str, hint: str = "") -> None:
        super().__init__(placeholder=hint, select_on_focus=False)
        self.border_title = Content(title)

    async def catch_up(self) -> None:
        """Wait until the characters typed so far are in `value`."""
        reached = asyncio.Event()
        if self.call_later(reached.set):
            await reached.wait()
