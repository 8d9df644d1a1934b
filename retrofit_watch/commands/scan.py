"""The `scan` command finds the failing sessions that the hook could not see."""

from __future__ import annotations

import argparse
import sys

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import open_triage
from retrofit_watch.commands.output import format_local_time, print_json, run_with_progress, say
from retrofit_watch.queue.entry import Entry
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage import scan


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scan` to its parser."""
    parser.add_argument(
        "--days",
        type=_parse_days,
        default=scan.DEFAULT_DAYS,
        metavar="N",
        help="how far back (default: %(default)s)",
    )
    parser.add_argument("--all", action="store_true", help="attended sessions too")
    parser.add_argument("--add", action="store_true", help="queue what is found")
    parser.add_argument("--json", action="store_true", help="print them as queue entries")


def run(arguments: argparse.Namespace) -> int:
    """List the recent failing sessions, queue them if asked, and return the exit status."""
    named_dirs = options.require_data_dirs(arguments) if arguments.add else arguments.data_dir
    with open_triage(named_dirs) as triage:
        triage.refresh()
        if triage.config_fault:
            raise UserError(triage.config_fault)
        now = triage.clock()
        since = now - arguments.days * 86400
        run_with_progress(triage.update_in_steps(since=since))
        board = triage.refresh()
        candidates = scan.find(board, now, arguments.days, arguments.all)
        if arguments.add:
            new_entries = triage.add(candidates)
        else:
            new_entries = scan.filter_unseen(candidates, board.data_dirs)
    if arguments.json:
        print_json([entry.record for entry in new_entries])
    else:
        for entry in new_entries:
            print(_format_entry(entry))
    sys.stdout.flush()
    recent_sessions = [session for session in board.sessions.values() if session.touched >= since]
    for transcript in board.transcripts.values():
        if transcript.trouble:
            say(f"could not read {transcript.trouble}")
    for session in recent_sessions:
        for cause in session.unreadable:
            say(f"could not read {cause}")
    advice = "; --add queues them" if new_entries and not arguments.add else ""
    verb = "queued" if arguments.add else "found"
    say(f"{verb} {len(new_entries)} of {count(len(recent_sessions), 'session')}{advice}")
    return 0


def _format_entry(entry: Entry) -> str:
    """Format an entry as two lines: its time and skills, then its transcript's path."""
    skills = "; ".join(
        f"{tally.watch.label} ({count(tally.friction, 'problem')})" for tally in entry.skills
    )
    heading = f"{format_local_time(entry.ts)}  {safe_line(skills, 400)}"
    return f"{heading}\n  {safe_line(entry.transcript, 1000)}"


def _parse_days(text: str) -> int:
    """Parse the value of `--days`, which must be a whole number from 1 to 99,999."""
    if not (text.isdecimal() and 0 < int(text) < 100_000):
        raise argparse.ArgumentTypeError("must be a whole number of days, 1 or more")
    return int(text)
