"""`import`: runs from another machine."""

from __future__ import annotations

import argparse
import os

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import say
from retrofit_watch.system import config
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.transcript import headless_logs
from retrofit_watch.triage.transfer import import_files, importing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", type=os.path.expanduser)


def run(arguments: argparse.Namespace) -> int:
    named, settings = options.any_data_dirs(arguments), config.load()
    try:
        given = import_files.read(arguments.paths, settings)
    except UserError as problem:
        raise UserError(f"{problem}. Nothing was imported.") from None
    with up_to_date(named) as triage:
        news = importing.take_in(given.exports, triage)
        watches = triage.board.watches
    decisions = f" and {count(news.decisions, 'decision')}" * bool(news.decisions)
    runs = count(len(news.runs), "new run")
    say(f"imported {runs}{decisions}; queued {entries(len(news.entries))}")
    if names := sorted({run.skill.name for run in news.runs if run.skill.id not in watches}):
        say(f"not watched here: {', '.join(names)}; `watch NAME` watches one")
    if given.has_a_log:
        say(headless_logs.BLIND_SPOT)
    return 0
