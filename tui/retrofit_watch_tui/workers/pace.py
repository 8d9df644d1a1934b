"""Keeps background reading out of the way of the keyboard."""

import gc
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `tune_interpreter` runs before the big imports
    from retrofit_watch.triage.index.reading import Pause

# About how long the screen takes to answer a key, and to show what a reader found.
KEY_SECONDS = 0.06
NEWS_SECONDS = 0.025
LULL_SECONDS = 0.3  # with no key for this long, the user has stopped to read


def tune_interpreter() -> None:
    """For a process that holds many long-lived objects, and answers keys while it reads."""
    gc.set_threshold(50_000)  # not 700: each collection stops every thread
    gc.disable()  # until `has_opened`: all that is made before then is kept
    sys.setswitchinterval(0.001)  # not 5 ms: a key waits that long at each change of thread


def has_opened() -> None:
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


class Cancelled(BaseException):
    """The result is no longer wanted."""


class Pace:
    """Python runs one thread at a time, so readers sleep while the screen is being drawn."""

    def __init__(self) -> None:
        self._resume_at = self._lull_at = 0.0

    @property
    def is_a_lull(self) -> bool:
        """News waits for one: a new board holds up the keys while it is built and listed."""
        return time.monotonic() > self._lull_at

    def key_pressed(self) -> None:
        self._lull_at = time.monotonic() + LULL_SECONDS
        self.give_way(KEY_SECONDS)

    def give_way(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def only_in_lulls(self, pause: "Pause") -> "Pause":
        """For work of which every step builds a board."""

        def wait() -> None:
            pause()
            while not self.is_a_lull:
                time.sleep(KEY_SECONDS)
                pause()

        return wait

    def checkpoint(self, is_cancelled: Callable[[], bool]) -> "Pause":
        """A function for a reader to call between lines."""

        def pause() -> None:
            while not is_cancelled():
                wait = self._resume_at - time.monotonic()
                if wait <= 0:
                    return
                time.sleep(wait)
            raise Cancelled

        return pause
