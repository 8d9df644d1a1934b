"""Gives the actions access to the app, the service, the jobs and the status line."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.app import App, SuspendNotSupported
from textual.screen import Screen

from retrofit_watch import UserError
from retrofit_watch.system import disk
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.external import terminal
from retrofit_watch_tui.external.model_settings import ModelSettings
from retrofit_watch_tui.widgets.status_line import StatusLine
from retrofit_watch_tui.workers.jobs import BackgroundJobs

T = TypeVar("T")

FOREGROUND_JOB = "foreground"


@dataclass(frozen=True)
class ActionContext:
    app: App[Any]
    triage: Triage
    jobs: BackgroundJobs
    status: StatusLine
    on_change: Callable[[], object]  # redraws the screen after the stored state has changed
    model: ModelSettings

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Catch a `UserError` or `OSError` in the block, and show it in the status line."""
        try:
            yield
        except (UserError, OSError) as error:
            self.status.say(safe_line(disk.explain(error), 500), warn=True)

    @contextmanager
    def changing_state(self) -> Iterator[None]:
        """Report the block's errors as `reporting_errors` does, and then redraw the screen."""
        with self.reporting_errors():
            yield
        self.on_change()

    def dialog_callback(self, handler: Callable[[T], object]) -> Callable[[T], Awaitable[None]]:
        """Wrap a handler of a dialog's answer in `changing_state`.

        The answer comes long after the action that opened the dialog has returned.
        """

        async def guarded(answer: T) -> None:
            with self.changing_state():
                if inspect.isawaitable(result := handler(answer)):
                    await result

        return guarded

    async def open(self, dialog: Screen[None]) -> None:
        """Open a dialog. Keys typed ahead wait until it is there to take them."""
        await self.app.push_screen(dialog)

    def run_foreground_job(self, work: Callable[[Pause], T], then: Callable[[T], object]) -> None:
        """Run slow work that the user is waiting for on a thread, and pass its result to `then`.

        The result is dropped if the screen or the focus has changed by then.
        """
        place = self.app.screen, self.app.focused

        def receive(result: T) -> None:
            if place == (self.app.screen, self.app.focused):
                then(result)
            else:
                self.status.say("")

        self.jobs.run(FOREGROUND_JOB, work, receive)

    def cancel_foreground_job(self) -> None:
        if self.jobs.is_running(FOREGROUND_JOB):
            self.jobs.cancel(FOREGROUND_JOB)
            self.status.say("")

    def lend_terminal(self, launch: terminal.Launch) -> int:
        """Suspend the TUI while another program runs, and return that program's exit status."""
        try:
            with self.app.suspend():
                try:  # `suspend` does not resume after an exception
                    return terminal.run(launch)
                except UserError as problem:
                    failure = problem
        except SuspendNotSupported:
            failure = UserError("This terminal cannot be lent to another program.")
        raise failure
