"""Lends the terminal to another program, and gets it back in working order."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from retrofit_watch import Problem
from retrofit_watch.system import disk

# What a full-screen program leaves on when it is killed: mouse, paste and focus reports, a
# hidden cursor, and colours.
_RESET_MODES = "\x1b[?1000;1002;1003;1006;1004;2004l\x1b[?25h\x1b[0m"


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    cwd: str
    extra_environment: dict[str, str] = field(default_factory=dict)


def find_program(command: str) -> list[str] | None:
    """A command as the user wrote it, with its program resolved; None if there is none."""
    try:
        words = (
            [command] if os.path.isfile(command) else shlex.split(command, posix=os.name != "nt")
        )
    except ValueError:
        return None
    if not words:
        return None
    program = shutil.which(os.path.expanduser(words[0]), path=_environment().get("PATH"))
    return [os.path.abspath(program), *words[1:]] if program else None


def run(launch: Launch) -> int:
    """Run to the end, and return the exit status: negative for a signal."""
    environment = {**_environment(), **launch.extra_environment}
    with _surviving_ctrl_c(), _terminal_restored():
        try:
            return subprocess.run(launch.argv, cwd=launch.cwd, env=environment).returncode
        except (OSError, ValueError) as error:
            raise Problem(f"Could not start it: {disk.explain(error)}") from None


def _environment() -> dict[str, str]:
    """Ours, without the virtual environment that only we should run in."""
    environment = dict(os.environ)
    venv = environment.get("VIRTUAL_ENV")
    if venv and os.path.realpath(venv) == os.path.realpath(sys.prefix):
        del environment["VIRTUAL_ENV"]
        scripts = {os.path.join(venv, name) for name in ("bin", "Scripts")}
        folders = environment.get("PATH", "").split(os.pathsep)
        environment["PATH"] = os.pathsep.join(each for each in folders if each not in scripts)
    return environment


@contextmanager
def _surviving_ctrl_c() -> Iterator[None]:
    """A handler that does nothing, since the child would inherit `SIG_IGN`."""
    with ExitStack() as stack:
        for name in ("SIGINT", "SIGQUIT"):
            if number := getattr(signal, name, None):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        yield


@contextmanager
def _terminal_restored() -> Iterator[None]:
    if sys.platform == "win32" or not os.isatty(0):
        yield
        return
    import termios

    settings = termios.tcgetattr(0)
    try:
        yield
    finally:
        # FLUSH drops keys typed at the child: here they could finish an entry.
        termios.tcsetattr(0, termios.TCSAFLUSH, settings)
        os.write(1, _RESET_MODES.encode())
