"""What an export holds. The other machine may watch other skills, so every skill's runs go."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.evidence.model import Trace
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import scan
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index import session_of
from retrofit_watch.triage.lineage import Lineage
from retrofit_watch.triage.transfer.parcel import Parcel


def pack(board: Board, since: float, lineage_of: Callable[[Skill], Lineage]) -> Parcel:
    parcel, here, missed = Parcel(), _this_machine(), []
    for reading in board.readings.values():
        if not reading.runs or max(reading.written, reading.runs[-1].at) < since:
            continue
        entries = board.by_session.get(reading.session, ())
        done = [w.arg for each in entries if each.id not in board.pending for w in each.watches]
        parcel.readings.append(
            replace(reading, origin=reading.origin or here, taught=[*reading.taught, *done])
        )
        parcel.entries += (each for each in entries if each.id in board.pending)
        # Also one that ended a moment ago: the job that exports is about to be torn down.
        if not reading.job.was_attended and (tallies := scan.worth_an_entry(reading, board)):
            missed.append(scan.entry_for(reading, tallies))
    parcel.entries += scan.unseen(missed, board.data_dirs)
    sessions = {each.session for each in parcel.readings}
    parcel.entries = [each for each in parcel.entries if session_of(each) in sessions]
    _add_texts(parcel, lineage_of)
    return parcel


def _add_texts(parcel: Parcel, lineage_of: Callable[[Skill], Lineage]) -> None:
    used: dict[Skill, set[int | None]] = {}
    for reading in parcel.readings:
        for run in reading.runs:
            used.setdefault(run.skill, set()).update(
                [run.version], (p.version for p in run.passages)
            )
        for each in reading.sightings:
            used.setdefault(each.skill, set()).update([each.version], (each.spot or ())[:1])
    known = (each for skill in used for each in lineage_of(skill).versions.values())
    wanted = set().union(*used.values())
    parcel.texts = {e.id: Trace(e.file, e.wording, e.is_whole) for e in known if e.id in wanted}


def _this_machine() -> str:
    """The CI job where there is one."""
    for repo, run in (("GITHUB_REPOSITORY", "GITHUB_RUN_ID"), ("CI_PROJECT_PATH", "CI_JOB_ID")):
        if run in os.environ:
            return f"{os.environ.get(repo, 'CI')} run {os.environ[run]}"
    return platform.node()
