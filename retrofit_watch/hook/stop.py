"""Handles the end of a turn: counts its friction, and asks for a retro or queues one."""

from __future__ import annotations

import os

from retrofit_watch import UserError
from retrofit_watch.hook import state, user_presence
from retrofit_watch.hook.session import HookSession
from retrofit_watch.system import config, disk, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

READ_SECONDS = 5.0  # Claude Code allows the whole hook 10 seconds.


def stop(payload: Json, data_dir: str, now: float) -> Json | None:
    """Count the transcript's new lines when a turn ends, and ask for or queue any due retro.

    Return the reply that asks for a retro, or None. If the turn answered an earlier request, record
    the outcome.
    """
    session_id = require_session_id(payload)
    transcript = get_transcript_path(payload)
    if not os.path.exists(transcript):
        return None
    settings = config.load()
    transcript_size, _ = disk.stamp(transcript)
    session = _resume_session(session_id, transcript_size, settings, data_dir, now)
    caught_up = session.catch_up(transcript, READ_SECONDS)
    asked_about = session.asked_about
    session.asked_about = []
    is_continuation = payload.get("stop_hook_active") is True
    due = session.ledger.due()
    if session.ledger.unanswered:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "stop", UserError(min(session.ledger.unanswered.values())))
        if caught_up and not (asked_about or any(tally.friction for tally in due)):
            return None  # Nothing is saved, so the next Stop reads the same lines again.

    reply = None
    if not user_presence.is_attended():
        if settings.unattended == "queue" and any(tally.friction for tally in due):
            from retrofit_watch.hook import unattended

            cwd = jsonl.text(payload, "cwd")
            unattended.enqueue(session, session_id, transcript, cwd, data_dir, now)
    elif (
        due
        and caught_up
        and not is_continuation
        and not user_presence.is_waiting_for_user(payload, session)
    ):
        from retrofit_watch.hook import attended

        reply = attended.request_retro(session, due)
    # The state is saved before the reply is printed, because a forgotten request would come again.
    state.save(state.file_path(data_dir, session_id), session)

    answer = user_presence.get_last_message(payload, session)
    if asked_about and is_continuation and answer:
        from retrofit_watch.hook.attended import classify_answer
        from retrofit_watch.queue import metrics

        outcome = classify_answer(answer, len(asked_about))
        metrics.record(data_dir, now, session_id, asked_about, outcome)
    return reply


def _resume_session(
    session_id: str, transcript_size: int, settings: config.Config, data_dir: str, now: float
) -> HookSession:
    """Load the session as the last Stop left it, or start a new one.

    Recover from a damaged state file, a transcript that shrank or an interrupted queuing, so that
    nothing is reported twice.
    """
    try:
        saved = state.load(state.file_path(data_dir, session_id), settings)
    except state.UnusableState as error:
        from retrofit_watch.hook import unattended
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "stop", error)
        saved = HookSession(settings)
        if user_presence.is_attended() or unattended.has_entry(data_dir, session_id):
            saved.ignore_existing_lines(transcript_size)
    session = saved or start_session(settings, data_dir, now)
    if transcript_size < max(session.offset, session.past_offset):
        session.ignore_existing_lines(transcript_size)
    if session.queuing:
        from retrofit_watch.hook import unattended

        unattended.recover_queuing(session, data_dir)
    return session


def start_session(settings: config.Config, data_dir: str, now: float) -> HookSession:
    """Return a new session, after pruning old state files and logging the config's warnings."""
    state.prune(data_dir, now)
    for warning in settings.warnings:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "config", UserError(warning))
    return HookSession(settings)


def require_session_id(payload: Json) -> str:
    """Return the payload's session id, or raise `UserError` if it has none."""
    session_id = jsonl.text(payload, "session_id")
    if not session_id:
        raise UserError('the payload has no "session_id"')
    return session_id


def get_transcript_path(payload: Json) -> str:
    """Return the payload's transcript path with `~` expanded, or "" if it has none."""
    return os.path.expanduser(jsonl.text(payload, "transcript_path"))
