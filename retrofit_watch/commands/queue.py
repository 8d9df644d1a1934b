"""The `queue` command lists the pending entries, finishes them, or puts them back."""

from __future__ import annotations

import argparse
import time

from retrofit_watch import queue
from retrofit_watch.commands import options
from retrofit_watch.commands.output import print_json, say
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.transcript import files


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `queue` to its parser."""
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--done", nargs="+", metavar="ID", help="move these to done.jsonl")
    change.add_argument("--undo", nargs="+", metavar="ID", help="put these back")
    options.add_outcome(parser)


def run(arguments: argparse.Namespace) -> int:
    """Finish or restore the named entries, or else list the queue, and return the exit status."""
    if arguments.outcome and not arguments.done:
        arguments.misuse("--outcome goes with --done")
    data_dirs = options.require_data_dirs(arguments)
    if arguments.done:
        done = _finish(data_dirs, arguments.done, Outcome.from_value(arguments.outcome))
        return _report_move(arguments.done, done, "done", "pending")
    if arguments.undo:
        restored = _restore(data_dirs, arguments.undo)
        return _report_move(arguments.undo, restored, "restored", "finished")
    return _list_pending(data_dirs)


def _list_pending(data_dirs: list[str]) -> int:
    """Print the pending entries as JSON, warn of unreadable lines, and return the exit status."""
    listing = queue.read(data_dirs).require_complete()
    locator = files.TranscriptLocator()
    records = []
    for entry in listing.pending:
        transcript = locator.locate(entry.transcript, entry.session)
        records.append({**entry.record, "transcript_exists": bool(transcript)})
    print_json(records)
    if listing.skipped:
        say(f"skipped {count(len(listing.skipped), 'unreadable line')}, left in place:")
        for fault in listing.skipped[:10]:
            say(fault)
    return 0


def _finish(data_dirs: list[str], ids: list[str], outcome: Outcome | None) -> set[str]:
    """Move the entries to `done.jsonl` with this outcome, and return the ids that were moved."""
    # This is imported late because a plain listing never opens the store.
    from retrofit_watch.commands.open_triage import open_triage

    with open_triage(data_dirs) as triage:
        pending = triage.board.pending
        triage.update([pending[entry_id].entry for entry_id in ids if entry_id in pending])
        done = set(triage.finish(ids, outcome).finished)
        # A move that was cut short leaves its entry in both files. Asking again completes it.
        half_moved = triage.board.finished.keys() & (set(ids) - done)
        if half_moved:
            done |= queue.finish(data_dirs, dict.fromkeys(half_moved), time.time())
        return done


def _restore(data_dirs: list[str], ids: list[str]) -> set[str]:
    """Put finished entries back in the queue, and return the ids that were moved."""
    from retrofit_watch.commands.open_triage import open_triage

    with open_triage(data_dirs) as triage:
        return set(triage.restore(ids).restored)


def _report_move(
    requested_ids: list[str], moved_ids: set[str], new_state: str, old_state: str
) -> int:
    """Say how many entries moved and which ids were unknown. Return 1 if any was, else 0."""
    say(f"{entries(len(moved_ids))} {new_state}")
    unknown = [entry_id for entry_id in requested_ids if entry_id not in moved_ids]
    for entry_id in unknown:
        say(f"no {old_state} entry has the id {entry_id}")
    return 1 if unknown else 0
