"""`stop`, `baseline` and `pending`: each takes the client's payload and may return a reply."""

from __future__ import annotations

import os
import time

from retrofit_watch import Problem, config, jsonl, storage
from retrofit_watch.hook import policy, state
from retrofit_watch.hook.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.jsonl import Json

READ_SECONDS = 5.0  # of the 10 that the client allows


def stop(payload: Json, data_dir: str, now: float) -> Json | None:
    session_id = _session_id(payload)
    transcript = os.path.expanduser(jsonl.text(payload, "transcript_path"))
    if not os.path.exists(transcript):
        return None
    settings = config.load()
    attended = policy.is_attended()
    state_path = state.path_of(data_dir, session_id)
    size = storage.stamp(transcript)[0]

    try:
        session = state.load(state_path, settings) or _first_sight(settings, data_dir, now)
    except state.Unusable as error:
        from retrofit_watch import errorlog
        from retrofit_watch.hook import unattended

        errorlog.write(data_dir, "stop", error)
        session = Session(settings)
        if attended or unattended.has_entry(data_dir, session_id):
            session.forget_the_past(size)
    if size < max(session.offset, session.past_offset):
        session.forget_the_past(size)
    if session.queuing:
        from retrofit_watch.hook import unattended

        unattended.settle(session, data_dir)

    session.catch_up(transcript, READ_SECONDS)
    due = session.ledger.due()

    if not attended and settings.unattended == "queue" and any(tally.friction for tally in due):
        from retrofit_watch.hook import unattended

        unattended.enqueue(session, payload, data_dir, now)
    state.save(state_path, session)
    return None


def baseline(payload: Json, data_dir: str, now: float) -> None:
    """On a resume or a fork of a session that we never saw, rule out what came before."""
    state_path = state.path_of(data_dir, _session_id(payload))
    if os.path.exists(state_path):
        return
    session = _first_sight(config.Config(), data_dir, now)
    if size := storage.stamp(os.path.expanduser(jsonl.text(payload, "transcript_path")))[0]:
        session.forget_the_past(size)
    else:
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
        session.past_time = f"{second}.{int(now % 1 * 1000):03}Z"
    state.save(state_path, session)


def pending(payload: Json, data_dir: str, now: float) -> Json | None:
    return None


def _first_sight(settings: config.Config, data_dir: str, now: float) -> Session:
    """A new session, and the housekeeping that is done once for each."""
    state.prune(data_dir, now)
    for warning in settings.warnings:
        from retrofit_watch import errorlog

        errorlog.write(data_dir, "config", Problem(warning))
    return Session(settings)


def _session_id(payload: Json) -> str:
    session_id = jsonl.text(payload, "session_id")
    if not session_id:
        raise Problem('the payload has no "session_id"')
    return session_id
