"""Runs slow work on a thread, and brings its results back to the screen as messages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual.message import Message
from textual.widget import Widget
from textual.worker import get_current_worker

from retrofit_watch.system.pausing import Pause
from retrofit_watch_tui.workers.throttle import NEWS_SECONDS, Cancelled, WorkerThrottle

T = TypeVar("T")


@dataclass
class JobResult(Message):
    """A message that carries a job's result, or its end, to the screen."""

    # Call this on the UI thread. It raises the job's exception, if the job had one.
    deliver: Callable[[], object]


class BackgroundJobs:
    """The jobs that are running on threads, at most one of each name."""

    def __init__(self, owner: Widget, throttle: WorkerThrottle) -> None:
        self._owner = owner
        self.throttle = throttle
        self._running: dict[str, object] = {}  # a token for the latest job of each name

    @property
    def are_idle(self) -> bool:
        return not self._running

    def is_running(self, name: str) -> bool:
        return name in self._running

    def cancel(self, name: str) -> None:
        self._running.pop(name, None)
        self._owner.workers.cancel_group(self._owner, name)

    def run(self, name: str, work: Callable[[Pause], T], receive: Callable[[T], object]) -> None:
        """Run `work` on a thread as `stream` does, and pass its one result to `receive`."""
        self.stream(name, lambda pause: [work(pause)], receive)

    def stream(
        self,
        name: str,
        work: Callable[[Pause], Iterable[T]],
        receive: Callable[[T], object],
        then: Callable[[], object] | None = None,
    ) -> None:
        """Run `work` on a thread, pass each result to `receive`, and finally call `then`.

        Both callbacks run on the UI thread. The job replaces any other of that name, whose late
        results are dropped.
        """
        job = self._running[name] = object()

        def send(action: Callable[[], object]) -> None:
            def deliver() -> None:
                if self._running.get(name) is job:
                    action()

            self.throttle.hold_workers(NEWS_SECONDS)
            self._owner.post_message(JobResult(deliver))

        def end(error: Exception | None) -> None:
            del self._running[name]
            if error:
                raise error
            if then:
                then()

        def body() -> None:
            worker = get_current_worker()
            try:
                for result in work(self.throttle.make_pause(lambda: worker.is_cancelled)):
                    send(partial(receive, result))
            except Cancelled:
                return
            except Exception as error:
                send(partial(end, error))
            else:
                send(partial(end, None))

        self._owner.run_worker(body, name, group=name, exclusive=True, thread=True)
