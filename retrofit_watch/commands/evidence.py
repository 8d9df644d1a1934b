"""The `evidence` command shows the friction points of a transcript or of an entry."""

from __future__ import annotations

import argparse
import os

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.output import print_json, say
from retrofit_watch.runs.session import Session
from retrofit_watch.transcript import headless_logs
from retrofit_watch.triage.index import reading
from retrofit_watch.triage.reports import evidence


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `evidence` to its parser."""
    parser.add_argument("target", metavar="ID|TRANSCRIPT")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print what went wrong in one session, as Markdown or JSON, and return the exit status."""
    target = arguments.target
    if os.path.exists(target) or target.endswith((".jsonl", ".json")):
        session = reading.read_file(os.path.abspath(target))
        if headless_logs.is_log(target):
            say(headless_logs.BLIND_SPOT)
    else:
        session = _load_entry_session(target, options.require_data_dirs(arguments))
    if arguments.json:
        print_json(evidence.to_json(session))
        for cause in session.unreadable:
            say(f"could not read {cause}")
    else:
        print(evidence.to_markdown(session), end="")
    return 0


def _load_entry_session(entry_id: str, data_dirs: list[str]) -> Session:
    """Return an entry's session, and tell the user if its transcript is not on this machine."""
    # This is imported late because reading a transcript by its path never opens the store.
    from retrofit_watch.commands.open_triage import open_triage

    with open_triage(data_dirs) as triage:
        entry_state = triage.board.entry_state(entry_id)
        if entry_state is None:
            raise UserError(
                f"{entry_id} is not a file, nor an entry's id in {', '.join(data_dirs)}"
            )
        session = triage.evidence(entry_state.entry)
    if entry_state.entry.origin:
        say(f"these cards were imported from {entry_state.entry.origin}")
    elif not os.path.exists(session.transcript):
        say("the transcript is gone; these cards were kept from it")
    return session
