"""The `import` command takes in runs from another machine."""

from __future__ import annotations

import argparse
import os

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import say
from retrofit_watch.system import config
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.transcript import headless_logs
from retrofit_watch.triage.transfer import import_files, importing


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `import` to its parser."""
    parser.add_argument("paths", nargs="+", metavar="PATH", type=os.path.expanduser)


def run(arguments: argparse.Namespace) -> int:
    """Import the named files, say what was new in them, and return the exit status."""
    named_dirs = options.optional_data_dirs(arguments)
    settings = config.load()
    try:
        contents = import_files.read(arguments.paths, settings)
    except UserError as problem:
        raise UserError(f"{problem}. Nothing was imported.") from None
    with open_updated_triage(named_dirs) as triage:
        added = importing.import_exports(contents.exports, triage)
        watches = triage.board.watches
    summary = count(len(added.runs), "new run")
    if added.decisions:
        summary += f" and {count(added.decisions, 'decision')}"
    say(f"imported {summary}; queued {entries(len(added.entries))}")
    unwatched = sorted({run.skill.name for run in added.runs if run.skill.id not in watches})
    if unwatched:
        say(f"not watched here: {', '.join(unwatched)}; `watch NAME` watches one")
    if contents.has_a_log:
        say(headless_logs.BLIND_SPOT)
    return 0
