"""`history`: the finished entries."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import AcceptedLesson, RetroTopic
from retrofit_watch.triage.views import retro_history


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_since(parser, "those finished")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with up_to_date(options.any_data_dirs(arguments)) as triage:
        board = triage.board
    entry_states = [
        each
        for each in retro_history.last_done_first(board)
        if each.entry.done_ts >= arguments.since
    ]
    if arguments.json:
        print_json([_to_json(board, entry_state) for entry_state in entry_states])
    elif entry_states:
        print_table(
            ("DONE", "SKILLS", "OUTCOME", "ID", "LESSONS"), [_row(board, c) for c in entry_states]
        )
    else:
        print("Nothing was finished.")
    return 0


def lesson_to_json(each: AcceptedLesson) -> Json:
    parts = {"id": each.id, **vars(each.lesson)} if each.lesson else {}
    outcome = each.outcome and each.outcome.value
    return {"ts": int(each.at), "outcome": outcome, "note": each.words, **parts}


def _learned(board: Board, entry_state: EntryState) -> list[AcceptedLesson]:
    return lessons.learned(RetroTopic(entries=[entry_state.entry.id]).decisions(board))


def _to_json(board: Board, entry_state: EntryState) -> Json:
    learned = list(map(lesson_to_json, _learned(board, entry_state)))
    return {"done_ts": 0, "outcome": None, **entry_state.entry.record, "lessons": learned}


def _row(board: Board, entry_state: EntryState) -> tuple[object, ...]:
    entry = entry_state.entry
    return (
        local_time(entry.done_ts),
        ", ".join(watch.label for watch in entry.watches),
        entry.outcome.value if entry.outcome else "no retro",
        entry.id,
        "; ".join(each.words for each in _learned(board, entry_state)),
    )
