"""Collects what goes into an export.

The runs of every skill go in, because the other machine may watch other skills.
"""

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
    """Collect the sessions with runs since a time, with their entries and skill versions.

    `with_decisions` adds every decision and finished entry, with their sessions however old.
    """
    board = triage.read_unwatched(triage.board.runs)
    export = Export()
    entries = list(board.listing.pending)
    if with_decisions:
        export.decisions = list(board.decisions.values())
        export.finished = list(board.finishings.values())
        entries += board.listing.finished
    decided_sessions = {finished.session for finished in export.finished}
    for decision in export.decisions:
        decided_sessions.update(record.session for record in decision.records)

    missed_entries = []
    for session in board.sessions_as_read.values():
        has_recent_runs = (session.runs or session.cards) and session.touched >= since
        if not (has_recent_runs or session.id in decided_sessions):
            continue
        session_entries = board.by_session.get(session.id, ())
        taught = list(session.taught)
        for entry in session_entries:
            if entry.id not in board.pending:
                taught.extend(watch.arg for watch in entry.watches)
        export.sessions.append(_make_portable(session, tuple(taught)))
        if not session_entries:
            # Even a session that has just ended counts: the exporting job is about to be torn down.
            missed_entries += scan.make_entry_if_unattended(session, board)

    exported_sessions = decided_sessions.union(session.id for session in export.sessions)
    entries += scan.filter_unseen(missed_entries, board.data_dirs)
    export.entries = [entry for entry in entries if entry.session in exported_sessions]
    version_ids = {id_ for session in export.sessions for id_ in _collect_version_ids(session)}
    export.versions = [
        version for id_, version in triage.store.versions.items() if id_ in version_ids
    ]
    return export


def _make_portable(session: Session, taught: tuple[str, ...]) -> Session:
    """Return the session with its origin named, and without what was typed or offered in it."""
    return replace(
        session,
        origin=session.origin or _name_this_machine(),
        taught=taught,
        requests=(),
        offered={},
        job=replace(session.job, name=""),  # A job's name is the start of a prompt.
        cards=tuple(stored_cards.without_prose(card) for card in session.cards),
    )


def _collect_version_ids(session: Session) -> set[str]:
    """Return the ids of the skill versions that a session's runs and cards refer to."""
    ids = {passage.version for run in session.runs for passage in run.passages}
    for card in session.cards:
        ids.add(card.version)
        if card.blame:
            ids.add(card.blame.version)
    return ids


def _name_this_machine() -> str:
    """Return the name of the CI job that this runs in, or else the host's name."""
    for repo_variable, run_variable in (
        ("GITHUB_REPOSITORY", "GITHUB_RUN_ID"),
        ("CI_PROJECT_PATH", "CI_JOB_ID"),
    ):
        if run_variable in os.environ:
            return f"{os.environ.get(repo_variable, 'CI')} run {os.environ[run_variable]}"
    return platform.node()
