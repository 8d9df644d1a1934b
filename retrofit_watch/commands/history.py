"""`history`: the finished entries."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from retrofit_watch.commands import options
from retrofit_watch.commands.opening import up_to_date
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.triage import history
from retrofit_watch.triage.board import Board, Case
from retrofit_watch.triage.model import Decision

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_since(parser, "those finished")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with up_to_date(options.data_dirs(arguments)) as triage:
        board = triage.board
    cases = [
        each for each in history.last_done_first(board) if each.entry.done_ts >= arguments.since
    ]
    if arguments.json:
        print_json([_to_json(board, case) for case in cases])
    elif cases:
        print_table(("DONE", "SKILLS", "OUTCOME", "ID", "LESSONS"), [_row(board, c) for c in cases])
    else:
        print("Nothing was finished.")
    return 0


def lesson_to_json(verdict: Decision) -> Json:
    outcome = verdict.outcome and verdict.outcome.value
    return {"ts": int(verdict.at), "outcome": outcome, "note": verdict.note}


def _to_json(board: Board, case: Case) -> Json:
    lessons = list(map(lesson_to_json, history.lessons_of(board, case)))
    return {"done_ts": 0, "outcome": None, **case.entry.record, "lessons": lessons}


def _row(board: Board, case: Case) -> tuple[object, ...]:
    entry = case.entry
    return (
        local_time(entry.done_ts),
        ", ".join(watch.label for watch in entry.watches),
        entry.outcome.value if entry.outcome else "no retro",
        entry.id,
        "; ".join(verdict.note for verdict in history.lessons_of(board, case)),
    )
