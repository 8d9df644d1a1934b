"""The `history` command lists the finished entries."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import format_local_time, print_json, print_table
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import AcceptedLesson, RetroTopic
from retrofit_watch.triage.views import retro_history


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `history` to its parser."""
    options.add_since(parser, "those finished")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print the finished entries, the latest first, and return the exit status."""
    with open_updated_triage(options.optional_data_dirs(arguments)) as triage:
        board = triage.board
    entry_states = [
        entry_state
        for entry_state in retro_history.list_finished(board)
        if entry_state.entry.done_ts >= arguments.since
    ]
    if arguments.json:
        print_json([_entry_to_json(board, entry_state) for entry_state in entry_states])
    elif entry_states:
        rows = [_format_row(board, entry_state) for entry_state in entry_states]
        print_table(("DONE", "SKILLS", "OUTCOME", "ID", "LESSONS"), rows)
    else:
        print("Nothing was finished.")
    return 0


def lesson_to_json(accepted: AcceptedLesson) -> Json:
    """Return an accepted lesson as the JSON object that the commands print."""
    lesson_fields = {"id": accepted.id, **vars(accepted.lesson)} if accepted.lesson else {}
    outcome = accepted.outcome.value if accepted.outcome else None
    return {"ts": int(accepted.at), "outcome": outcome, "note": accepted.words, **lesson_fields}


def _find_lessons(board: Board, entry_state: EntryState) -> list[AcceptedLesson]:
    """Return the lessons that were accepted for an entry, the oldest first."""
    return lessons.list_accepted(RetroTopic(entries=[entry_state.entry.id]).decisions(board))


def _entry_to_json(board: Board, entry_state: EntryState) -> Json:
    """Return a finished entry's queue record, with its lessons added."""
    learned = [lesson_to_json(lesson) for lesson in _find_lessons(board, entry_state)]
    return {"done_ts": 0, "outcome": None, **entry_state.entry.record, "lessons": learned}


def _format_row(board: Board, entry_state: EntryState) -> tuple[object, ...]:
    """Return the table cells for a finished entry."""
    entry = entry_state.entry
    return (
        format_local_time(entry.done_ts),
        ", ".join(watch.label for watch in entry.watches),
        entry.outcome.value if entry.outcome else "no retro",
        entry.id,
        "; ".join(lesson.words for lesson in _find_lessons(board, entry_state)),
    )
