"""Queues the friction of a session with nobody to ask, exactly once even if the hook crashes."""

from __future__ import annotations

from retrofit_watch import queue
from retrofit_watch.hook import state
from retrofit_watch.queue.entry import Entry, phase_from_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.hook.session import HookSession

LOCK_SECONDS = 2.0


def enqueue(
    session: HookSession, session_id: str, transcript: str, cwd: str, data_dir: str, now: float
) -> None:
    """Queue one entry for the due skills that met friction, and restart their counts.

    The counts are saved first, so that they survive if queuing fails.
    """
    entry = Entry.create(
        session=session_id,
        transcript=transcript,
        cwd=cwd,
        phase=phase_from_environment(),
        tallies=[tally for tally in session.ledger.due() if tally.friction],
        now=now,
    )
    session.queuing = entry.id
    state.save(state.file_path(data_dir, session_id), session)
    queue.append(data_dir, [entry], LOCK_SECONDS)
    _restart_counts(session, entry)


def recover_queuing(session: HookSession, data_dir: str) -> None:
    """Recover from a Stop that ended while queuing: restart the counts if its entry arrived."""
    for entry in _read_entries(data_dir):
        if entry.id == session.queuing:
            _restart_counts(session, entry)
    session.queuing = ""


def has_entry(data_dir: str, session_id: str) -> bool:
    """Tell whether a session has an entry, pending or finished."""
    return any(entry.session == session_id for entry in _read_entries(data_dir))


def _read_entries(data_dir: str) -> list[Entry]:
    """Return every pending and finished entry. Raise `UserError` if a file is unreadable."""
    return queue.read([data_dir]).require_complete().entries


def _restart_counts(session: HookSession, entry: Entry) -> None:
    """Restart the counts of an entry's skills, and note that its queuing is over."""
    for skill in entry.skills:
        if tally := session.ledger.tallies.get(skill.watch.key):
            tally.restart()
    session.queuing = ""
