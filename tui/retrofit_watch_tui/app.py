"""The application: the main screen, and what happens around it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.theme import Theme

from retrofit_watch.system import errorlog
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.pace import KEY_SECONDS, Pace
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.screens.help import KEYS
from retrofit_watch_tui.screens.main import Main


class Crash(Exception):
    """Stands in for a bug's traceback, whose local variables would be transcript text."""

    def __rich__(self) -> Text:
        return Text(f"retrofit-watch-tui met a bug, and stopped. The queue is intact.\n{self}")


class RetrofitWatch(App[None]):
    TITLE = "retrofit-watch"
    CSS_PATH = "app.tcss"

    main: Main

    def __init__(self, board: Board, claude: str) -> None:
        super().__init__()
        self._board, self._claude = board, claude
        self._pace = Pace()
        self._preferences = Preferences(board.store)
        if self._preferences.theme in self.available_themes:
            self.theme = self._preferences.theme

    def get_default_screen(self) -> Main:
        self.main = Main(self._board, self._preferences, self._pace, self._claude)
        return self.main

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._remember_theme)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._pace.give_way(KEY_SECONDS)
        await super().on_event(event)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.main:
            for key, does, action in (row for rows in KEYS.values() for row in rows):
                if action:
                    yield SystemCommand(does, f"Key: {key}", partial(screen.run_action, action))
        commands = super().get_system_commands(screen)
        yield from (command for command in commands if command.title in ("Theme", "Quit"))

    def _remember_theme(self, theme: Theme) -> None:
        if theme.name != (self._preferences.theme or "textual-dark"):
            self._preferences.theme = theme.name
            self._preferences.save()

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public hook for this; a test in a pty checks that it still works."""
        crash = Crash(errorlog.describe(error))
        crash.__cause__ = error
        super()._handle_exception(crash)
