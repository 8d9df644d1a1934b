"""`report`: the digest, or one pattern as an issue for its skill's author."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import say
from retrofit_watch.commands.patterns import resolve
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import overview


def configure(parser: argparse.ArgumentParser) -> None:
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
    if arguments.pattern and (arguments.check or arguments.since):
        arguments.misuse("--check and --since go with the digest, not with a pattern")
    with up_to_date(options.any_data_dirs(arguments)) as triage:
        if arguments.pattern:
            print(Mender(triage, resolve(triage, arguments.pattern).id).report(), end="")
            return 0
        print(overview.render(triage, arguments.since), end="", flush=True)
        news = overview.news(triage.board, arguments.since) if arguments.check else []
    if news:
        say(f"--check: {count(len(news), 'pattern')} to look at")
    return 1 if news or (arguments.check and triage.git_fault) else 0
