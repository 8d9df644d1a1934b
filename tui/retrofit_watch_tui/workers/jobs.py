"""Slow work runs on a thread, and its results come back to the screen as messages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from textual.message import Message
from textual.widget import Widget
from textual.worker import get_current_worker

from retrofit_watch.triage.index.reading import Pause
from retrofit_watch_tui.workers.pace import NEWS_SECONDS, Cancelled, Pace

T = TypeVar("T")


@dataclass
class Delivery(Message):
    """Call this on the UI thread. It raises the job's `Problem` or `OSError`, if it had one."""

    deliver: Callable[[], object]


class Jobs:
    def __init__(self, owner: Widget, pace: Pace) -> None:
        self._owner, self.pace = owner, pace
        self._running: dict[str, object] = {}  # name -> the latest job of that name

    @property
    def are_idle(self) -> bool:
        return not self._running

    def is_running(self, name: str) -> bool:
        return name in self._running

    def cancel(self, name: str) -> None:
        self._running.pop(name, None)
        self._owner.workers.cancel_group(self._owner, name)

    def run(self, name: str, work: Callable[[Pause], T], receive: Callable[[T], object]) -> None:
        self.stream(name, lambda pause: [work(pause)], receive)

    def stream(
        self,
        name: str,
        work: Callable[[Pause], Iterable[T]],
        receive: Callable[[T], object],
        then: Callable[[], object] = bool,
    ) -> None:
        """Run `work`, in place of any job of that name, whose late results are then dropped."""
        job = self._running[name] = object()

        def send(action: Callable[[], object]) -> None:
            self.pace.give_way(NEWS_SECONDS)
            self._owner.post_message(Delivery(lambda: self._running.get(name) is job and action()))

        def end(error: Exception | None) -> None:
            del self._running[name]
            if error:
                raise error
            then()

        def body() -> None:
            worker = get_current_worker()
            try:
                for result in work(self.pace.checkpoint(lambda: worker.is_cancelled)):
                    send(partial(receive, result))
            except Cancelled:
                return
            except Exception as error:
                send(partial(end, error))
            else:
                send(partial(end, None))

        self._owner.run_worker(body, name, group=name, exclusive=True, thread=True)
