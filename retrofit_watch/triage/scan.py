"""`scan`: friction in sessions that the hook never saw to their end, or never saw inside."""

from __future__ import annotations

import itertools
import os
from collections.abc import Container

from retrofit_watch import queue
from retrofit_watch.evidence.model import Relevance
from retrofit_watch.hook import state
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills import location, plugins
from retrofit_watch.system import disk, paths
from retrofit_watch.transcript import files
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.model import Reading

DEFAULT_DAYS = 14
STILL_RUNNING_SECONDS = 600


def find(
    board: Board,
    now: float,
    days: float = DEFAULT_DAYS,
    attended_too: bool = False,
    adopted: Container[str] = (),
) -> list[Entry]:
    """An entry for each session that has ended with something to show, the oldest first.

    The tied findings of the `adopted` skills are found at any age, in attended sessions too.
    """
    found = []
    for reading in sorted(board.readings.values(), key=lambda each: each.written):
        if not (reading.runs and reading.watched) or is_running(reading, now):
            continue
        is_in_range = reading.written >= now - days * 86400
        is_wanted = is_in_range and (attended_too or not reading.job.was_attended)
        tallies = worth_an_entry(reading, board, None if is_wanted else adopted)
        if tallies and (reading.origin or os.path.exists(reading.transcript)):
            found.append(entry_for(reading, tallies))
    return found


def is_running(reading: Reading, now: float) -> bool:
    is_recent = reading.written > now - STILL_RUNNING_SECONDS
    return is_recent and not (reading.job.has_exited or reading.origin)


def is_running_in(checkout: str, now: float) -> bool:
    """Whether a session there has written lately, and has not said that it ended."""
    for transcript in files.all_transcripts():
        if disk.modified(transcript) > now - STILL_RUNNING_SECONDS:
            cwd = paths.real(files.working_folder(transcript) or checkout) or ""
            if plugins.parts_below(cwd, checkout) is not None and not files.has_exited(transcript):
                return True
    return False


def worth_an_entry(
    reading: Reading, board: Board, only: Container[str] | None = None
) -> list[Tally]:
    """The skills that the hook would queue, or that have a tied card. With `only`, the latter."""
    args = {board.watches[r.skill.id].arg for r in reading.runs if r.skill.id in board.watches}
    counted = {each.watch.arg: each for each in reading.tallies if each.watch.arg in args}
    due = (each for each in counted.values() if each.is_due and each.friction and only is None)
    found = {each.watch.arg: each for each in due if each.watch.arg not in reading.taught}
    for each in reading.sightings:
        point, watch = each.point, board.watches.get(each.skill.id)
        is_tied = point.relevance is Relevance.TIED and not point.copied
        if (
            watch
            and is_tied
            and (only is None or each.skill.id in only)
            and watch.arg not in reading.taught
        ):
            points = [
                e for e in reading.sightings if e.skill == each.skill and not e.point.kind.is_hint
            ]
            found[watch.arg] = counted.setdefault(watch.arg, Tally(watch, len(points), len(points)))
    return list(found.values())


def entry_for(reading: Reading, tallies: list[Tally]) -> Entry:
    cwd = "" if reading.origin else reading.cwd
    entry = Entry.create(
        session=reading.session,
        transcript=reading.transcript,
        cwd=cwd,
        phase=None,  # only the environment of the run knew it
        tallies=tallies,
        now=reading.written,
        repo=location.enclosing_repo(cwd) if os.path.isabs(cwd) else None,
    )
    return Entry({**entry.record, "imported_from": reading.origin}) if reading.origin else entry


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
    """Queue what is still unseen, in the data directory that was used last, or in a new one."""
    target = max(data_dirs, key=_last_used, default=paths.local_data_dir())
    return queue.append_chosen(target, lambda: unseen(found, data_dirs or [target]), patience)


def _last_used(data_dir: str) -> float:
    queue_file = os.path.join(data_dir, queue.QUEUE)
    return state.last_run(data_dir) or disk.modified(queue_file) or disk.modified(data_dir)
