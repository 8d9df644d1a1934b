"""`import`: runs from another machine."""

from __future__ import annotations

import argparse
import os

from retrofit_watch import Problem
from retrofit_watch.commands import options
from retrofit_watch.commands.opening import up_to_date
from retrofit_watch.commands.output import say
from retrofit_watch.system import config
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.transcript import logs
from retrofit_watch.triage.transfer import unpacking


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", type=os.path.expanduser)


def run(arguments: argparse.Namespace) -> int:
    named, settings = options.any_data_dirs(arguments), config.load()
    try:
        unpacked = unpacking.unpack(arguments.paths, settings)
    except Problem as problem:
        raise Problem(f"{problem}. Nothing was imported.") from None
    with up_to_date(named) as triage:
        sessions, queued = triage.admit(unpacked.parcels)
        watches = triage.board.watches
    runs = [run for each in sessions for run in each.runs]
    say(f"imported {count(len(runs), 'new run')}; queued {entries(len(queued))}")
    if names := sorted({run.skill.name for run in runs if run.skill.id not in watches}):
        say(f"not watched here: {', '.join(names)}; `watch NAME` watches one")
    if unpacked.has_a_log:
        say(logs.BLIND_SPOT)
    return 0
