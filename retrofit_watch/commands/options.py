"""The options that several commands take."""

from __future__ import annotations

import argparse
import os
import re
import time
from datetime import datetime

from retrofit_watch.commands.output import say
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import paths

DEFAULT_BUDGET = 5.0

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir",
        metavar="DIR",
        action="append",
        type=os.path.expanduser,
        help="a data directory; repeatable (default: every one of the plugin's)",
    )


def add_since(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--since",
        metavar="WHEN",
        type=moment,
        default=0.0,
        help=f"only {what} since 24h, 7d or a date",
    )


def add_outcome(parser: argparse.ArgumentParser) -> None:
    choices = [outcome.value for outcome in Outcome]
    parser.add_argument("--outcome", choices=choices, help="the verdict, with --done")


def add_claude(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--claude", metavar="COMMAND", default="claude", help="what to run (default: claude)"
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME", default="", help="the one to ask (default: claude's own choice)"
    )


def add_budget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--budget",
        metavar="USD",
        type=_dollars,
        default=DEFAULT_BUDGET,
        help="a review starts no request once this is spent (default: %(default)g)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def data_dirs(arguments: argparse.Namespace) -> list[str]:
    """Those that exist, of which there must be one."""
    found = paths.require_data_dirs(arguments.data_dir)
    for named in arguments.data_dir or ():
        if not os.path.isdir(named):
            say(f"{named} is not a directory; going on with the others")
    return found


def any_data_dirs(arguments: argparse.Namespace) -> list[str] | None:
    """For a command that works from the history alone. One that was named must still exist."""
    return data_dirs(arguments) if arguments.data_dir else None


def moment(when: str) -> float:
    """A span back from now, or an ISO date, which is in local time unless it names a zone."""
    if span := re.fullmatch(r"([0-9]{1,6}) ?([mhdw])", when.strip().lower()):
        return time.time() - int(span[1]) * _SECONDS[span[2]]
    try:
        return datetime.fromisoformat(when.strip().replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError("must be like 24h, 7d or 2026-01-31") from None


def _dollars(text: str) -> float:
    try:
        if 0 < (amount := float(text.strip().removeprefix("$"))) < 1e6:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be an amount of dollars above 0, such as 5 or 0.50")
