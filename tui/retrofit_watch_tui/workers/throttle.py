"""Keeps background reading out of the way of the keyboard."""

import gc
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `tune_interpreter` runs before the big imports
    from retrofit_watch.system.pausing import Pause

# About how long the screen takes to answer a key, and to show what a reader found.
KEY_SECONDS = 0.06
NEWS_SECONDS = 0.025
IDLE_SECONDS = 0.3  # with no key for this long, the user has stopped to read


def tune_interpreter() -> None:
    """Tune Python for a process that holds many lasting objects, and answers keys as it reads."""
    # Each collection stops every thread, so the default of 700 is too low.
    gc.set_threshold(50_000)
    # All that is made before `resume_garbage_collection` is kept anyway.
    gc.disable()
    # By default, a key would wait 5 ms at each change of thread.
    sys.setswitchinterval(0.001)


def resume_garbage_collection() -> None:
    """Turn the collector back on after startup, exempting every object made so far."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


class Cancelled(BaseException):
    """The exception that stops a job whose result is no longer wanted."""


class WorkerThrottle:
    """A timer that makes workers sleep while the screen is being drawn.

    Python runs one thread at a time, so a busy worker would delay the keys.
    """

    def __init__(self) -> None:
        self._resume_at = self._idle_at = 0.0

    @property
    def is_keyboard_idle(self) -> bool:
        """Whether no key has been pressed lately.

        Updates wait for this, since a new board holds up the keys while it is built and listed.
        """
        return time.monotonic() > self._idle_at

    def key_pressed(self) -> None:
        """Note a key press, and hold the workers while the screen answers it."""
        self._idle_at = time.monotonic() + IDLE_SECONDS
        self.hold_workers(KEY_SECONDS)

    def hold_workers(self, seconds: float) -> None:
        """Make the workers sleep at their next pause, until at least `seconds` from now."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def only_when_idle(self, pause: "Pause") -> "Pause":
        """Extend `pause` to wait for an idle keyboard, for work whose every step builds a board."""

        def wait() -> None:
            pause()
            while not self.is_keyboard_idle:
                time.sleep(KEY_SECONDS)
                pause()

        return wait

    def make_pause(self, is_cancelled: Callable[[], bool]) -> "Pause":
        """Return the function that a worker calls between lines.

        It sleeps while the workers are held, and raises `Cancelled` once `is_cancelled` says so.
        """

        def pause() -> None:
            while not is_cancelled():
                wait = self._resume_at - time.monotonic()
                if wait <= 0:
                    return
                time.sleep(wait)
            raise Cancelled

        return pause
