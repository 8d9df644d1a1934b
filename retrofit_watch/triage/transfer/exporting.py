"""What an export holds. The other machine may watch other skills, so every skill's runs go."""

from __future__ import annotations

import os
import platform
from dataclasses import replace

from retrofit_watch.runs.session import Session
from retrofit_watch.triage import scan
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.transfer.export_file import Export


def gather(triage: Triage, since: float, with_decisions: bool) -> Export:
    board, export = triage.read_unwatched(triage.board.runs), Export()
    entries = list(board.listing.pending)
    if with_decisions:  # all of them, with their sessions however old
        export.decisions = list(board.decisions.values())
        export.finished = list(board.finishings.values())
        entries += board.listing.finished
    decided = {record.session for each in export.decisions for record in each.records}
    decided.update(each.session for each in export.finished)
    missed = []
    for session in board.sessions.values():
        if session.id in decided or (session.runs and session.touched >= since):
            own = board.by_session.get(session.id, ())
            done = (w.arg for each in own if each.id not in board.pending for w in each.watches)
            export.sessions.append(_portable(session, (*session.taught, *done)))
            # Also one that ended a moment ago: the job that exports is about to be torn down.
            missed += [] if own else scan.entry_if_unattended(session, board)
    wanted = decided.union(each.id for each in export.sessions)
    entries += scan.unseen(missed, board.data_dirs)
    export.entries = [each for each in entries if each.session in wanted]
    used = {version for each in export.sessions for version in _versions_of(each)}
    export.versions = [each for id_, each in triage.store.versions.items() if id_ in used]
    return export


def _portable(session: Session, taught: tuple[str, ...]) -> Session:
    """Without what was typed or offered. A job's name is the start of a prompt."""
    return replace(
        session,
        origin=session.origin or _this_machine(),
        taught=taught,
        requests=(),
        offered={},
        job=replace(session.job, name=""),
        cards=tuple(map(stored_cards.without_prose, session.cards)),
    )


def _versions_of(session: Session) -> set[str]:
    found = {each.version for run in session.runs for each in run.passages}
    found.update(each.blame.version for each in session.cards if each.blame)
    return found.union(each.version for each in session.cards)


def _this_machine() -> str:
    """The CI job where there is one."""
    for repo, run in (("GITHUB_REPOSITORY", "GITHUB_RUN_ID"), ("CI_PROJECT_PATH", "CI_JOB_ID")):
        if run in os.environ:
            return f"{os.environ.get(repo, 'CI')} run {os.environ[run]}"
    return platform.node()
