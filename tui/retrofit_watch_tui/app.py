"""The application: the main screen, and what happens around it."""

from textual import events
from textual.app import App

from retrofit_watch_tui.board import Board
from retrofit_watch_tui.pace import Pace
from retrofit_watch_tui.screens.main import Main


class RetrofitWatch(App[None]):
    TITLE = "retrofit-watch"
    CSS_PATH = "app.tcss"

    def __init__(self, board: Board, claude: str) -> None:
        super().__init__()
        self.pace = Pace()
        self.main = Main(board, self.pace, claude)

    def get_default_screen(self) -> Main:
        return self.main

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.pace.key_pressed()
        await super().on_event(event)
