"""Lends the terminal to another program, and gets it back in working order."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from retrofit_watch import UserError
from retrofit_watch.system import disk, programs

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

# What a full-screen program leaves on when it is killed: mouse, paste and focus reports, a
# hidden cursor, and colours.
_RESET_MODES = "\x1b[?1000;1002;1003;1006;1004;2004l\x1b[?25h\x1b[0m"


@dataclass(frozen=True)
class Launch:
    """A command to run in the terminal, with its folder and environment."""

    argv: list[str]
    cwd: str
    extra_environment: dict[str, str] = field(default_factory=dict)


def run(launch: Launch) -> int:
    """Run a command to its end, and return its exit status, which is negative for a signal."""
    environment = {**programs.environment(), **launch.extra_environment}
    with _surviving_ctrl_c(), _terminal_restored():
        try:
            child = subprocess.Popen(launch.argv, cwd=launch.cwd, env=environment)
        except (OSError, ValueError) as error:
            raise UserError(f"Could not start it: {disk.explain(error)}") from None
        with _forwarding_exit_signals(child):
            return child.wait()


@contextmanager
def _forwarding_exit_signals(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """End the child on a signal that would end the TUI, and raise the signal after the block.

    The first signal terminates the child, and a second one kills it.
    """
    received: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        if received:
            child.kill()
        else:
            child.terminate()
        received.append(number)

    with ExitStack() as stack:
        for number in ENDING_SIGNALS:
            stack.callback(signal.signal, number, signal.signal(number, pass_on))
        yield
    if received:
        signal.raise_signal(received[0])


@contextmanager
def _surviving_ctrl_c() -> Iterator[None]:
    """Ignore SIGINT and SIGQUIT in the block.

    This takes a handler that does nothing, since the child would inherit `SIG_IGN`.
    """
    with ExitStack() as stack:
        for name in ("SIGINT", "SIGQUIT"):
            if number := getattr(signal, name, None):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield


@contextmanager
def _terminal_restored() -> Iterator[None]:
    """Restore the terminal's settings and modes after the block."""
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios

    settings = termios.tcgetattr(0)
    try:
        yield
    finally:
        # FLUSH drops keys typed at the child: here they could finish an entry.
        with suppress(termios.error, OSError):  # the terminal may have been closed
            termios.tcsetattr(0, termios.TCSAFLUSH, settings)
            os.write(1, _RESET_MODES.encode())
