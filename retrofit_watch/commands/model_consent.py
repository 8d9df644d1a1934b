"""Gets the user's consent and handles signals, for the commands that call a model."""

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
    """Add `--yes`, `--model` and `--claude` to a command's parser."""
    parser.add_argument("--yes", action="store_true", help="send without asking")
    options.add_model(parser)
    options.add_claude(parser)


def confirm(sentences: Sequence[str], arguments: argparse.Namespace) -> None:
    """Say what will be sent, and raise `UserError` unless the user agrees or passed `--yes`."""
    for sentence in sentences:
        say(sentence)
    if arguments.yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError("nothing was sent: there is no terminal to ask at, and no --yes")
    print("Send it? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError("nothing was sent")


@contextmanager
def catch_stop_signals(on_signal: Callable[[], object] | None = None) -> Iterator[list[int]]:
    """Catch SIGINT, SIGTERM and SIGHUP, and yield a list that collects their numbers.

    Each signal also calls `on_signal`, if given. Signals are not raised as exceptions, because one
    could fall between receiving an answer and saving it.
    """
    received: list[int] = []

    def handle_signal(number: int, _frame: object) -> None:
        received.append(number)
        if on_signal is not None:
            on_signal()

    with ExitStack() as stack:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            # An ignored signal stays ignored, as `nohup` expects.
            if number and signal.getsignal(number) != signal.SIG_IGN:
                previous_handler = signal.signal(number, handle_signal)
                stack.callback(signal.signal, number, previous_handler)
        yield received
