"""`scan`: friction in sessions that the hook never saw to their end, or never saw inside."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable

from retrofit_watch import queue
from retrofit_watch.hook import state
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills import location
from retrofit_watch.system import disk, paths
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.running_sessions import is_running
from retrofit_watch.triage.unqueued import worth_an_entry

DEFAULT_DAYS = 14


def find(
    board: Board,
    now: float,
    days: float = DEFAULT_DAYS,
    attended_too: bool = False,
    adopted: Iterable[str] = (),
) -> list[Entry]:
    """An entry for each session that has ended with something to show, the oldest first.

    Attended ones are found too for a sure finding, and at any age for the `adopted` skills.
    """
    found = []
    for session in sorted(board.sessions.values(), key=lambda each: each.touched):
        if session.id in board.by_session:  # that entry shows its cards
            continue
        if not (session.runs and session.watched) or is_running(session, now):
            continue
        is_in_range = session.touched >= now - days * 86400
        is_wanted = is_in_range and (attended_too or not session.job.was_attended)
        sure = {e.skill.id for e in session.cards if is_in_range and e.is_finding and e.is_tied}
        tallies = worth_an_entry(session, board.watches, None if is_wanted else sure.union(adopted))
        if tallies and (session.origin or os.path.exists(session.transcript)):
            found.append(_entry_for(session, tallies))
    return found


def entry_if_unattended(session: Session, board: Board) -> list[Entry]:
    """At any age, and whether or not it has ended."""
    tallies = [] if session.job.was_attended else worth_an_entry(session, board.watches)
    return [_entry_for(session, tallies)] if tallies else []


def _entry_for(session: Session, tallies: list[Tally]) -> Entry:
    cwd = "" if session.origin else session.cwd
    entry = Entry.create(
        session=session.id,
        transcript=session.transcript,
        cwd=cwd,
        phase=None,  # only the environment of the run knew it
        tallies=tallies,
        now=session.written,
        repo=location.enclosing_repo(cwd) if os.path.isabs(cwd) else None,
    )
    return Entry({**entry.record, "imported_from": session.origin}) if session.origin else entry


def unseen(found: list[Entry], data_dirs: list[str]) -> list[Entry]:
    """The entries, less each skill that is queued, done, or had a live retro in that session."""
    listing = queue.read(data_dirs).complete()
    seen = {(entry.session, skill.watch.arg) for entry in listing.entries for skill in entry.skills}
    seen.update((retro.session, arg) for retro in metrics.read(data_dirs) for arg in retro.args)
    fresh, taken = [], {entry.id for entry in listing.entries}
    for entry in found:
        skills = [skill for skill in entry.skills if (entry.session, skill.watch.arg) not in seen]
        if skills:
            later = (f"{entry.session}:{entry.ts * 1000 + n}" for n in itertools.count())
            id_ = next(e for e in itertools.chain([entry.id], later) if e not in taken)
            taken.add(id_)
            fresh.append(
                Entry({**entry.record, "id": id_, "skills": [e.as_json() for e in skills]})
            )
            seen.update((entry.session, skill.watch.arg) for skill in skills)
    return fresh


def add(
    found: list[Entry], data_dirs: list[str], patience: float = queue.PATIENCE_SECONDS
) -> list[Entry]:
    """Queue what is still unseen."""
    target = target_of(data_dirs)
    return queue.append_chosen(target, lambda: unseen(found, data_dirs or [target]), patience)


def target_of(data_dirs: list[str]) -> str:
    """The data directory that was used last, or else a new one."""
    return max(data_dirs, key=_last_used, default=paths.local_data_dir())


def _last_used(data_dir: str) -> float:
    queue_file = os.path.join(data_dir, queue.QUEUE)
    return state.last_run(data_dir) or disk.modified(queue_file) or disk.modified(data_dir)
