"""Finds friction in sessions that the hook never saw to their end, or never saw inside."""

from __future__ import annotations

import os
from collections.abc import Iterable

from retrofit_watch import queue
from retrofit_watch.hook import state
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills import location
from retrofit_watch.system import disk, paths
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.running_sessions import is_running
from retrofit_watch.triage.sessions_to_queue import find_tallies_to_queue

DEFAULT_DAYS = 14


def find(
    board: Board,
    now: float,
    days: float = DEFAULT_DAYS,
    attended_too: bool = False,
    adopted: Iterable[str] = (),
) -> list[Entry]:
    """Make an entry for each unqueued session that has ended with something to show, oldest first.

    A session must be headless, unless `attended_too`, and from the last `days`. An attended one is
    also found for a review's sure finding, and any session at any age for the `adopted` skills.
    """
    entries = []
    for session in sorted(board.sessions.values(), key=lambda session: session.touched):
        if session.id in board.by_session:  # The existing entry shows the session's cards.
            continue
        if not (session.runs and session.watched) or is_running(session, now):
            continue
        is_in_range = session.touched >= now - days * 86400
        if is_in_range and (attended_too or not session.job.was_attended):
            only_skills = None
        else:
            only_skills = set(adopted)
            if is_in_range:
                only_skills.update(
                    card.skill.id for card in session.cards if card.is_finding and card.is_tied
                )
        tallies = find_tallies_to_queue(session, board.watches, only_skills)
        if tallies and (session.origin or os.path.exists(session.transcript)):
            entries.append(_make_entry(session, tallies))
    return entries


def make_entry_if_unattended(session: Session, board: Board) -> list[Entry]:
    """Return a list of one new entry if a headless session deserves it, or else an empty list.

    The session can be of any age, and need not have ended.
    """
    if session.job.was_attended:
        return []
    tallies = find_tallies_to_queue(session, board.watches)
    return [_make_entry(session, tallies)] if tallies else []


def _make_entry(session: Session, tallies: list[Tally]) -> Entry:
    """Make the queue entry that the hook would have written for a session."""
    cwd = "" if session.origin else session.cwd
    entry = Entry.create(
        session=session.id,
        transcript=session.transcript,
        cwd=cwd,
        phase=None,  # Only the environment of the run knew the phase.
        tallies=tallies,
        now=session.written,
        repo=location.enclosing_repo(cwd) if os.path.isabs(cwd) else None,
    )
    return Entry({**entry.record, "imported_from": session.origin}) if session.origin else entry


def filter_unseen(entries: list[Entry], data_dirs: list[str]) -> list[Entry]:
    """Return the entries without each skill that is queued, done, or had a retro in that session.

    An entry with no skill left is dropped, and one whose id is taken gets another.
    """
    listing = queue.read(data_dirs).require_complete()
    seen = {(entry.session, skill.watch.arg) for entry in listing.entries for skill in entry.skills}
    seen.update((retro.session, arg) for retro in metrics.read(data_dirs) for arg in retro.args)
    taken_ids = {entry.id for entry in listing.entries}
    new_entries = []
    for entry in entries:
        skills = [skill for skill in entry.skills if (entry.session, skill.watch.arg) not in seen]
        if not skills:
            continue
        entry_id = _choose_free_id(entry, taken_ids)
        taken_ids.add(entry_id)
        record = {**entry.record, "id": entry_id, "skills": [skill.as_json() for skill in skills]}
        new_entries.append(Entry(record))
        seen.update((entry.session, skill.watch.arg) for skill in skills)
    return new_entries


def _choose_free_id(entry: Entry, taken_ids: set[str]) -> str:
    """Return the entry's id or, if that is taken, the id of the first free millisecond after it."""
    entry_id = entry.id
    milliseconds = entry.ts * 1000
    while entry_id in taken_ids:
        entry_id = f"{entry.session}:{milliseconds}"
        milliseconds += 1
    return entry_id


def add(
    entries: list[Entry], data_dirs: list[str], patience: float = queue.PATIENCE_SECONDS
) -> list[Entry]:
    """Queue those of the entries that are still unseen, and return them."""
    target = choose_data_dir(data_dirs)
    return queue.append_chosen(
        target, lambda: filter_unseen(entries, data_dirs or [target]), patience
    )


def choose_data_dir(data_dirs: list[str]) -> str:
    """Choose the data directory for new entries: the one that was used last, or else a new one."""
    return max(data_dirs, key=_find_last_use, default=paths.local_data_dir())


def _find_last_use(data_dir: str) -> float:
    """Return when the hook last ran in a data directory, or else when it was last written."""
    queue_file = os.path.join(data_dir, queue.QUEUE)
    return (
        state.last_run(data_dir) or disk.modified_time(queue_file) or disk.modified_time(data_dir)
    )
