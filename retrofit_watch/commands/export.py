"""The `export` command writes the runs, entries and masked cards to a file for another machine."""

from __future__ import annotations

import argparse
import os

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import say
from retrofit_watch.system import disk
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.transfer import export_file, exporting


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `export` to its parser."""
    parser.add_argument("file", metavar="FILE", type=os.path.expanduser)
    options.add_since(parser, "sessions")
    parser.add_argument(
        "--decisions", action="store_true", help="also your verdicts, lessons, notes and mutes"
    )


def run(arguments: argparse.Namespace) -> int:
    """Write the export file, say what it holds, and return the exit status."""
    path = os.path.abspath(arguments.file)
    if os.path.exists(path) and not os.path.isfile(path):
        raise UserError(f"{path} is not a file")
    # A job that never reached a hook has no data directory, and its runs matter most.
    with open_updated_triage(arguments.data_dir) as triage:
        export = exporting.gather(triage, arguments.since, arguments.decisions)
    content = export_file.dump(export)
    if len(content) > export_file.MAX_BYTES:
        raise UserError(
            f"that is over the {export_file.MAX_BYTES >> 20} MiB that `import` takes; use --since"
        )
    os.makedirs(os.path.dirname(path), exist_ok=True)
    disk.rewrite(path, content)
    contents = count(sum(len(session.runs) for session in export.sessions), "run")
    if arguments.decisions:
        contents += f", {count(len(export.decisions), 'decision')}"
    say(f"exported {contents} and {entries(len(export.entries))} to {arguments.file}")
    return 0
