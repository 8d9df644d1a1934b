"""The `report` command prints the digest, or one pattern as an issue for its skill's author."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import say
from retrofit_watch.commands.patterns import find_pattern
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import overview


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `report` to its parser."""
    parser.add_argument(
        "pattern", nargs="?", metavar="PATTERN", help="an id from `patterns` or `skills NAME`"
    )
    options.add_since(parser, "what happened")
    parser.add_argument(
        "--check",
        action="store_true",
        help="exit 1 if a skill's fault is new, is seen again or came back",
    )


def run(arguments: argparse.Namespace) -> int:
    """Print the digest or one pattern's issue, and return the exit status.

    With `--check`, the status is 1 if a pattern needs a look or git gave no answer.
    """
    if arguments.pattern and (arguments.check or arguments.since):
        arguments.misuse("--check and --since go with the digest, not with a pattern")
    with open_updated_triage(options.optional_data_dirs(arguments)) as triage:
        if arguments.pattern:
            print(Mender(triage, find_pattern(triage, arguments.pattern).id).report(), end="")
            return 0
        print(overview.render(triage, arguments.since), end="", flush=True)
        flagged_patterns = (
            overview.find_news(triage.board, arguments.since) if arguments.check else []
        )
    if flagged_patterns:
        say(f"--check: {count(len(flagged_patterns), 'pattern')} to look at")
    return 1 if flagged_patterns or (arguments.check and triage.git_fault) else 0
