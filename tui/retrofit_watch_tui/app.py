"""The Textual application, which opens the two screens and handles quitting and crashes."""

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
from retrofit_watch.system import errorlog, fast_json, paths
from retrofit_watch_tui.external.model_settings import ModelSettings
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.startup_screen import StartupScreen
from retrofit_watch_tui.workers.throttle import WorkerThrottle, resume_garbage_collection

if TYPE_CHECKING:
    from retrofit_watch_tui.main_screen import MainScreen

PATIENCE_SECONDS = 2.0  # how long a key's action waits for a lock


class CrashReport(Exception):
    """The error shown in place of a bug's traceback, whose locals would be transcript text."""

    def __rich__(self) -> Text:
        return Text(f"retrofit-watch-tui met a bug, and stopped. The queue is intact.\n{self}")


class RetrofitWatch(App[None]):
    """The application, which shows the startup screen and then the main screen."""

    TITLE = "retrofit-watch"
    CSS_PATH = "app.tcss"

    ENABLE_COMMAND_PALETTE = False  # see `actions.palette`
    main: "MainScreen | None" = None

    def __init__(
        self,
        data_dirs: list[str] | None,
        folder: Path,
        claude: str,
        clock: Callable[[], float] = time.time,
        model: ModelSettings | None = None,
    ) -> None:
        """Keep the preferences in `folder`, and hold retros with the command `claude`."""
        super().__init__()
        self._data_dirs = data_dirs
        self._clock = clock
        self._claude = claude
        self._preferences = Preferences(folder)
        self._queue = queue.QueueReader(fast_json.parse)
        self._throttle = WorkerThrottle()
        self._model = model or ModelSettings(claude)
        if self._preferences.theme in self.available_themes:
            self.theme = self._preferences.theme

    def get_default_screen(self) -> StartupScreen:
        return StartupScreen(
            self._queue.read(paths.data_dirs(self._data_dirs)).pending, self._clock()
        )

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        self.call_after_refresh(self.call_later, self.open_main)

    async def open_main(self) -> "MainScreen":
        """Return the main screen, importing and opening it on the first call.

        That call comes once the first rows are drawn, or sooner if a key has been typed ahead.
        """
        if self.main is None:
            from retrofit_watch.triage.service import Triage
            from retrofit_watch_tui.main_screen import MainScreen

            triage = Triage(
                self._data_dirs,
                clock=self._clock,
                queue_reader=self._queue,
                patience=PATIENCE_SECONDS,
            )
            self.main = MainScreen(
                triage, self._preferences, self._throttle, self._claude, self._model
            )
            resume_garbage_collection()
            await self.push_screen(self.main)
        return self.main

    async def on_event(self, event: events.Event) -> None:
        """Hold back the workers on a key, and open the main screen before any input is handled."""
        if isinstance(event, events.Key):
            self._throttle.key_pressed()
        if isinstance(event, (events.Key, events.MouseDown)):
            main = await self.open_main()
            main.is_untouched = False
        await super().on_event(event)

    async def action_quit(self) -> None:
        """Make Textual's own `ctrl+q` do what `q` does."""
        if self.main:
            self.main.action_quit()
        else:
            self.exit()

    def exit_on_signal(self, signal_number: int) -> None:
        """Exit with the signal's status.

        This is safe in a signal handler, where an exception would leave the terminal unrestored.
        """
        if self._loop is None:
            sys.exit(128 + signal_number)
        self._loop.call_soon_threadsafe(partial(self.exit, return_code=128 + signal_number))

    def _remember_theme(self, theme: Theme) -> None:
        if theme.name != (self._preferences.theme or "textual-dark"):
            self._preferences.set_theme(theme.name)

    def _handle_exception(self, error: Exception) -> None:
        """Report a bug without its traceback.

        Textual has no public hook for this. A test in a pty checks that the override still works.
        """
        crash = CrashReport(errorlog.describe(error))
        crash.__cause__ = error
        super()._handle_exception(crash)
