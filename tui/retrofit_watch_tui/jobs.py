"""Slow work runs on a thread, and its results come back to the screen as messages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from textual.message import Message
from textual.widget import Widget
from textual.worker import get_current_worker

from retrofit_watch import Problem, storage
from retrofit_watch.masking import safe_line
from retrofit_watch_tui.library import Pause
from retrofit_watch_tui.pace import Cancelled, Pace

T = TypeVar("T")


@dataclass
class Delivery(Message):
    """Call this on the UI thread."""

    deliver: Callable[[], object]


class Jobs:
    def __init__(self, owner: Widget, pace: Pace, on_trouble: Callable[[str], object]) -> None:
        self._owner, self._pace, self._on_trouble = owner, pace, on_trouble

    def run(self, name: str, work: Callable[[Pause], T], receive: Callable[[T], object]) -> None:
        self.stream(name, lambda pause: [work(pause)], receive)

    def stream(
        self, name: str, work: Callable[[Pause], Iterable[T]], receive: Callable[[T], object]
    ) -> None:
        """Run `work`, in place of any job of that name, whose late results are then dropped."""

        def body() -> None:
            worker = get_current_worker()

            def send(result: T) -> None:
                self._owner.post_message(Delivery(lambda: worker.is_cancelled or receive(result)))

            try:
                for result in work(self._pace.checkpoint(lambda: worker.is_cancelled)):
                    send(result)
            except Cancelled:
                pass
            except (Problem, OSError) as error:
                cause = safe_line(storage.explain(error), 500)
                self._owner.post_message(Delivery(lambda: self._on_trouble(cause)))

        self._owner.run_worker(body, name, group=name, exclusive=True, thread=True)
