"""`scan`: the sessions that the hook could not see."""

from __future__ import annotations

import argparse
import sys

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import opened
from retrofit_watch.commands.output import local_time, print_json, say, with_progress
from retrofit_watch.queue.entry import Entry
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage import scan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--days",
        type=_days,
        default=scan.DEFAULT_DAYS,
        metavar="N",
        help="how far back (default: %(default)s)",
    )
    parser.add_argument("--all", action="store_true", help="attended sessions too")
    parser.add_argument("--add", action="store_true", help="queue what is found")
    parser.add_argument("--json", action="store_true", help="print them as queue entries")


def run(arguments: argparse.Namespace) -> int:
    with opened(options.data_dirs(arguments) if arguments.add else arguments.data_dir) as triage:
        triage.refresh()
        if triage.config_fault:
            raise UserError(triage.config_fault)
        now = triage.clock()
        since = now - arguments.days * 86400
        with_progress(triage.updating(since=since))
        board = triage.refresh()
        found = scan.find(board, now, arguments.days, arguments.all)
        found = triage.add(found) if arguments.add else scan.unseen(found, board.data_dirs)
    if arguments.json:
        print_json([entry.record for entry in found])
    else:
        for entry in found:
            print(_described(entry))
    sys.stdout.flush()
    recent = [each for each in board.sessions.values() if each.touched >= since]
    troubles = [each.trouble for each in board.transcripts.values() if each.trouble]
    for cause in (*troubles, *(cause for each in recent for cause in each.unreadable)):
        say(f"could not read {cause}")
    advice = "; --add queues them" if found and not arguments.add else ""
    did = "queued" if arguments.add else "found"
    say(f"{did} {len(found)} of {count(len(recent), 'session')}{advice}")
    return 0


def _described(entry: Entry) -> str:
    skills = "; ".join(f"{e.watch.label} ({count(e.friction, 'problem')})" for e in entry.skills)
    return (
        f"{local_time(entry.ts)}  {safe_line(skills, 400)}\n  {safe_line(entry.transcript, 1000)}"
    )


def _days(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 100_000):
        raise argparse.ArgumentTypeError("must be a whole number of days, 1 or more")
    return int(text)
