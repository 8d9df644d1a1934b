"""Defines and reads the options that several commands take."""

from __future__ import annotations

import argparse
import os
import re
import time
from datetime import datetime

from retrofit_watch.commands.output import say
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import paths

DEFAULT_BUDGET = 5.0  # in dollars

_SECONDS_PER_UNIT = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    """Add `--data-dir`, which can be given several times."""
    parser.add_argument(
        "--data-dir",
        metavar="DIR",
        action="append",
        type=os.path.expanduser,
        help="a data directory; repeatable (default: every one of the plugin's)",
    )


def add_since(parser: argparse.ArgumentParser, subject: str) -> None:
    """Add `--since`, parsed as a Unix time. `subject` names what it filters, for the help."""
    parser.add_argument(
        "--since",
        metavar="WHEN",
        type=_parse_since,
        default=0.0,
        help=f"only {subject} since 24h, 7d or a date",
    )


def add_outcome(parser: argparse.ArgumentParser) -> None:
    """Add `--outcome`, the verdict that goes with `--done`."""
    choices = [outcome.value for outcome in Outcome]
    parser.add_argument("--outcome", choices=choices, help="the verdict, with --done")


def add_claude(parser: argparse.ArgumentParser) -> None:
    """Add `--claude`, the command that starts Claude Code."""
    parser.add_argument(
        "--claude", metavar="COMMAND", default="claude", help="what to run (default: claude)"
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    """Add `--model`, the name of the model to ask."""
    parser.add_argument(
        "--model", metavar="NAME", default="", help="the one to ask (default: claude's own choice)"
    )


def add_budget(parser: argparse.ArgumentParser) -> None:
    """Add `--budget`, the dollars after which a review starts no more requests."""
    parser.add_argument(
        "--budget",
        metavar="USD",
        type=_parse_dollars,
        default=DEFAULT_BUDGET,
        help="a review starts no request once this is spent (default: %(default)g)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    """Add the `--json` flag."""
    parser.add_argument("--json", action="store_true", help="print JSON")


def require_data_dirs(arguments: argparse.Namespace) -> list[str]:
    """Return the data directories that exist, and warn of each named one that does not.

    Raise `UserError` if none exists.
    """
    existing_dirs = paths.require_data_dirs(arguments.data_dir)
    for named_dir in arguments.data_dir or ():
        if not os.path.isdir(named_dir):
            say(f"{named_dir} is not a directory; going on with the others")
    return existing_dirs


def optional_data_dirs(arguments: argparse.Namespace) -> list[str] | None:
    """Return the existing directories that `--data-dir` names, or None if it was not given.

    This is for a command that can work from the history alone. If directories were named, at least
    one must still exist.
    """
    return require_data_dirs(arguments) if arguments.data_dir else None


def _parse_since(when: str) -> float:
    """Parse a span back from now, such as `7d`, or an ISO date, and return a Unix time.

    A date is in local time unless it names a zone.
    """
    if span := re.fullmatch(r"([0-9]{1,6}) ?([mhdw])", when.strip().lower()):
        return time.time() - int(span[1]) * _SECONDS_PER_UNIT[span[2]]
    try:
        return datetime.fromisoformat(when.strip().replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError("must be like 24h, 7d or 2026-01-31") from None


def _parse_dollars(text: str) -> float:
    """Parse an amount such as `5` or `$0.50`, which must be above 0 and below a million."""
    try:
        amount = float(text.strip().removeprefix("$"))
        if 0 < amount < 1e6:
            return amount
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("must be an amount of dollars above 0, such as 5 or 0.50")
