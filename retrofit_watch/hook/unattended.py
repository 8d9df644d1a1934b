"""With nobody there to ask, friction goes to the queue: once, wherever a crash falls."""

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
    """Queue the due skills that met friction. If that fails, their counts are already saved."""
    entry = Entry.create(
        session=session_id,
        transcript=transcript,
        cwd=cwd,
        phase=phase_from_environment(),
        tallies=[tally for tally in session.ledger.due() if tally.friction],
        now=now,
    )
    session.queuing = entry.id
    state.save(state.path_of(data_dir, session_id), session)
    queue.append(data_dir, [entry], LOCK_SECONDS)
    _restart_counts(session, entry)


def settle(session: HookSession, data_dir: str) -> None:
    """The last Stop ended while queuing: its counts restart only if the entry arrived."""
    for entry in _entries(data_dir):
        if entry.id == session.queuing:
            _restart_counts(session, entry)
    session.queuing = ""


def has_entry(data_dir: str, session_id: str) -> bool:
    return any(entry.session == session_id for entry in _entries(data_dir))


def _entries(data_dir: str) -> list[Entry]:
    return queue.read([data_dir]).complete().entries


def _restart_counts(session: HookSession, entry: Entry) -> None:
    for skill in entry.skills:
        if tally := session.ledger.tallies.get(skill.watch.key):
            tally.restart()
    session.queuing = ""
