"""The callback through which long work lets its caller slow it down or cancel it."""

from collections.abc import Callable

Pause = Callable[[], object]  # called often during the work; it may sleep, or raise to cancel


def never_pause() -> None:
    """Let the work go on at once."""
