"""What an action has at hand."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.app import App, SuspendNotSupported
from textual.screen import Screen

from retrofit_watch import UserError
from retrofit_watch.system import disk
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.external import terminal
from retrofit_watch_tui.external.model import Model
from retrofit_watch_tui.widgets.status import StatusLine
from retrofit_watch_tui.workers.jobs import Jobs

T = TypeVar("T")

ERRAND = "errand"


@dataclass(frozen=True)
class Desk:
    app: App[Any]
    triage: Triage
    jobs: Jobs
    status: StatusLine
    on_change: Callable[[], object]
    model: Model

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.status.say(safe_line(disk.explain(error), 500), warn=True)

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.reporting():
            yield
        self.on_change()

    def afterwards(self, act: Callable[[T], object]) -> Callable[[T], Awaitable[None]]:
        """For a dialog's answer, which comes when the key that opened it is long done."""

        async def guarded(answer: T) -> None:
            with self.changing():
                if inspect.isawaitable(done := act(answer)):
                    await done

        return guarded

    async def open(self, dialog: Screen[None]) -> None:
        """Keys typed ahead wait until it is there to take them."""
        await self.app.push_screen(dialog)

    def errand(self, work: Callable[[Pause], T], then: Callable[[T], object]) -> None:
        """Slow work, whose result is dropped if the user is typing or elsewhere by then."""
        place = self.app.screen, self.app.focused

        def receive(result: T) -> None:
            if place == (self.app.screen, self.app.focused):
                then(result)
            else:
                self.status.say("")

        self.jobs.run(ERRAND, work, receive)

    def call_off_errand(self) -> None:
        if self.jobs.is_running(ERRAND):
            self.jobs.cancel(ERRAND)
            self.status.say("")

    def lend_terminal(self, launch: terminal.Launch) -> int:
        try:
            with self.app.suspend():
                try:  # `suspend` does not resume after an exception
                    return terminal.run(launch)
                except UserError as problem:
                    failure = problem
        except SuspendNotSupported:
            failure = UserError("This terminal cannot be lent to another program.")
        raise failure
