"""For the commands that call a model: the user's consent, and ending on a signal."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.output import say


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="send without asking")
    options.add_model(parser)
    options.add_claude(parser)


def confirm(sentences: Sequence[str], arguments: argparse.Namespace) -> None:
    """Say what will be sent. Raises unless the user agrees."""
    for each in sentences:
        say(each)
    if arguments.yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError("nothing was sent: there is no terminal to ask at, and no --yes")
    print("Send it? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError("nothing was sent")


@contextmanager
def ending_signals(stop: Callable[[], object]) -> Iterator[list[int]]:
    """Each is noted, and calls `stop`. An exception could fall between an answer and its save."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        stop()

    with ExitStack() as stack:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
                stack.callback(signal.signal, number, signal.signal(number, note))
        yield received
