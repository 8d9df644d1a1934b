"""`queue`: the pending entries, finishing them, and putting them back."""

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
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--done", nargs="+", metavar="ID", help="move these to done.jsonl")
    change.add_argument("--undo", nargs="+", metavar="ID", help="put these back")
    options.add_outcome(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.outcome and not arguments.done:
        arguments.misuse("--outcome goes with --done")
    data_dirs = options.data_dirs(arguments)
    if arguments.done:
        done = _finish(data_dirs, arguments.done, Outcome.named(arguments.outcome))
        return _report(arguments.done, done, "done", "pending")
    if arguments.undo:
        return _report(arguments.undo, _restore(data_dirs, arguments.undo), "restored", "finished")
    return _list(data_dirs)


def _list(data_dirs: list[str]) -> int:
    listing, locator = queue.read(data_dirs).complete(), files.TranscriptLocator()
    print_json(
        [
            {
                **each.record,
                "transcript_exists": bool(locator.locate(each.transcript, each.session)),
            }
            for each in listing.pending
        ]
    )
    if listing.skipped:
        say(f"skipped {count(len(listing.skipped), 'unreadable line')}, left in place:")
        for fault in listing.skipped[:10]:
            say(fault)
    return 0


def _finish(data_dirs: list[str], ids: list[str], outcome: Outcome | None) -> set[str]:
    from retrofit_watch.commands.open_triage import opened  # a plain listing never opens the store

    with opened(data_dirs) as triage:
        pending = triage.board.pending
        triage.update([pending[each].entry for each in ids if each in pending])
        done = set(triage.finish(ids, outcome).finished)
        # A move that was cut short leaves its entry in both files. Asking again completes it.
        halfway = triage.board.finished.keys() & set(ids) - done
        return done | (
            queue.finish(data_dirs, dict.fromkeys(halfway), time.time()) if halfway else set()
        )


def _restore(data_dirs: list[str], ids: list[str]) -> set[str]:
    from retrofit_watch.commands.open_triage import opened

    with opened(data_dirs) as triage:
        return set(triage.restore(ids).restored)


def _report(asked: list[str], found: set[str], now: str, before: str) -> int:
    say(f"{entries(len(found))} {now}")
    unknown = [entry_id for entry_id in asked if entry_id not in found]
    for entry_id in unknown:
        say(f"no {before} entry has the id {entry_id}")
    return 1 if unknown else 0
