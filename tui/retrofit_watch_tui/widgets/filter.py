"""The filter's text field."""

import asyncio

from textual.widgets import Input

from retrofit_watch_tui.tabs.query import HINT


class FilterInput(Input):
    def __init__(self) -> None:
        super().__init__(placeholder=HINT)
        self.border_title = "Filter"

    async def catch_up(self) -> None:
        """Wait until the characters typed so far are in `value`."""
        reached = asyncio.Event()
        if self.call_later(reached.set):
            await reached.wait()
