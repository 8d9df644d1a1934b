"""The application: its two screens, and what happens around them."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.app import App
from textual.theme import Theme

from retrofit_watch import queue
from retrofit_watch.system import errorlog, paths
from retrofit_watch_tui.external.model import Model
from retrofit_watch_tui.opening import Opening
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.workers import fastjson
from retrofit_watch_tui.workers.pace import Pace, has_opened

if TYPE_CHECKING:
    from retrofit_watch_tui.screen import Main

PATIENCE_SECONDS = 2.0  # with a lock, while a key waits


class Crash(Exception):
    """Stands in for a bug's traceback, whose local variables would be transcript text."""

    def __rich__(self) -> Text:
        return Text(f"retrofit-watch-tui met a bug, and stopped. The queue is intact.\n{self}")


class RetrofitWatch(App[None]):
    TITLE = "retrofit-watch"
    CSS_PATH = "app.tcss"

    ENABLE_COMMAND_PALETTE = False  # see `actions.palette`
    main: "Main | None" = None

    def __init__(
        self,
        data_dirs: list[str] | None,
        folder: Path,
        claude: str,
        clock: Callable[[], float] = time.time,
        model: Model | None = None,
    ) -> None:
        """`folder` is the TUI's own, for its preferences. `claude` holds the retros."""
        super().__init__()
        self._data_dirs, self._clock, self._claude = data_dirs, clock, claude
        self._preferences, self._queue = Preferences(folder), queue.QueueReader(fastjson.parse)
        self._pace, self._model = Pace(), model or Model(claude)
        if self._preferences.theme in self.available_themes:
            self.theme = self._preferences.theme

    def get_default_screen(self) -> Opening:
        return Opening(self._queue.read(paths.data_dirs(self._data_dirs)).pending, self._clock())

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        self.call_after_refresh(self.call_later, self.open_main)

    async def open_main(self) -> "Main":
        """Once the first rows are drawn, or sooner if a key has been typed ahead."""
        if self.main is None:
            from retrofit_watch.triage.service import Triage
            from retrofit_watch_tui.screen import Main

            triage = Triage(
                self._data_dirs,
                clock=self._clock,
                parse=fastjson.parse,
                queue_reader=self._queue,
                patience=PATIENCE_SECONDS,
            )
            self.main = Main(triage, self._preferences, self._pace, self._claude, self._model)
            has_opened()
            await self.push_screen(self.main)
        return self.main

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._pace.key_pressed()
        if isinstance(event, (events.Key, events.MouseDown)):
            (await self.open_main()).is_untouched = False
        await super().on_event(event)

    async def action_quit(self) -> None:
        """Make Textual's own `ctrl+q` do what `q` does."""
        if self.main:
            self.main.action_quit()
        else:
            self.exit()

    def end_for(self, signal_number: int) -> None:
        """Safe in a signal handler, where an exception would leave the terminal as it is."""
        if self._loop is None:
            sys.exit(128 + signal_number)
        self._loop.call_soon_threadsafe(partial(self.exit, return_code=128 + signal_number))

    def _remember_theme(self, theme: Theme) -> None:
        if theme.name != (self._preferences.theme or "textual-dark"):
            self._preferences.set_theme(theme.name)

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public hook for this; a test in a pty checks that it still works."""
        crash = Crash(errorlog.describe(error))
        crash.__cause__ = error
        super()._handle_exception(crash)
