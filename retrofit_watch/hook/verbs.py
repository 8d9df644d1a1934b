"""`stop`, `baseline` and `pending`: each takes the client's payload and may return a reply."""

from __future__ import annotations

import os
import time

from retrofit_watch import UserError
from retrofit_watch.hook import state, when_to_ask
from retrofit_watch.hook.session import HookSession
from retrofit_watch.system import config, disk, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

READ_SECONDS = 5.0  # of the 10 that the client allows


def stop(payload: Json, data_dir: str, now: float) -> Json | None:
    session_id = _session_id(payload)
    transcript = _transcript(payload)
    if not os.path.exists(transcript):
        return None
    settings = config.load()
    session = _resume(session_id, disk.stamp(transcript)[0], settings, data_dir, now)
    caught_up = session.catch_up(transcript, READ_SECONDS)
    asked_about, session.asked_about = session.asked_about, []
    is_continuation = payload.get("stop_hook_active") is True
    due = session.ledger.due()
    if session.ledger.unanswered:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "stop", UserError(min(session.ledger.unanswered.values())))
        if caught_up and not (asked_about or any(tally.friction for tally in due)):
            return None  # nothing is saved, so the next Stop reads the same again

    reply = None
    if not when_to_ask.is_attended():
        if settings.unattended == "queue" and any(tally.friction for tally in due):
            from retrofit_watch.hook import unattended

            cwd = jsonl.text(payload, "cwd")
            unattended.enqueue(session, session_id, transcript, cwd, data_dir, now)
    elif (
        due
        and caught_up
        and not is_continuation
        and not when_to_ask.waits_on_user(payload, session)
    ):
        from retrofit_watch.hook import attended

        reply = attended.ask(session, due)
    # Saved before the reply is printed: a request that we could not remember would come again.
    state.save(state.path_of(data_dir, session_id), session)

    answer = when_to_ask.last_words(payload, session)
    if asked_about and is_continuation and answer:
        from retrofit_watch.hook.attended import outcome_of
        from retrofit_watch.queue import metrics

        metrics.record(data_dir, now, session_id, asked_about, outcome_of(answer, len(asked_about)))
    return reply


def baseline(payload: Json, data_dir: str, now: float) -> None:
    """On a resume or a fork of a session that we never saw, rule out what came before."""
    state_path = state.path_of(data_dir, _session_id(payload))
    if os.path.exists(state_path):
        return
    session = _first_sight(config.Config(), data_dir, now)
    if size := disk.stamp(_transcript(payload))[0]:
        session.forget_the_past(size)
    else:
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
        session.past_time = f"{second}.{int(now % 1 * 1000):03}Z"
    state.save(state_path, session)


def pending(payload: Json, data_dir: str, now: float) -> Json | None:
    """One line for the person, and nothing for the model."""
    if not when_to_ask.is_attended():
        return None
    from retrofit_watch import queue
    from retrofit_watch.text.masking import safe_line
    from retrofit_watch.text.plurals import count

    notices = []
    if waiting := len(queue.read([data_dir]).pending):
        notices.append(
            f"{count(waiting, 'retro')} pending. "
            "Open retrofit-watch-tui, or type /retrofit-watch:retrofit-watch pending."
        )
    try:
        config.load()
    except UserError as problem:
        notices.append(f"Paused, as the config cannot be read: {safe_line(str(problem), 400)}")
    return {"systemMessage": "retrofit-watch: " + " ".join(notices)} if notices else None


def _resume(
    session_id: str, size: int, settings: config.Config, data_dir: str, now: float
) -> HookSession:
    """The session as the last Stop left it, mended so that nothing is reported twice."""
    try:
        saved = state.load(state.path_of(data_dir, session_id), settings)
    except state.UnusableState as error:
        from retrofit_watch.hook import unattended
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "stop", error)
        saved = HookSession(settings)
        if when_to_ask.is_attended() or unattended.has_entry(data_dir, session_id):
            saved.forget_the_past(size)
    session = saved or _first_sight(settings, data_dir, now)
    if size < max(session.offset, session.past_offset):
        session.forget_the_past(size)
    if session.queuing:
        from retrofit_watch.hook import unattended

        unattended.settle(session, data_dir)
    return session


def _first_sight(settings: config.Config, data_dir: str, now: float) -> HookSession:
    """A new session, and the housekeeping that is done once for each."""
    state.prune(data_dir, now)
    for warning in settings.warnings:
        from retrofit_watch.system import errorlog

        errorlog.write(data_dir, "config", UserError(warning))
    return HookSession(settings)


def _session_id(payload: Json) -> str:
    session_id = jsonl.text(payload, "session_id")
    if not session_id:
        raise UserError('the payload has no "session_id"')
    return session_id


def _transcript(payload: Json) -> str:
    return os.path.expanduser(jsonl.text(payload, "transcript_path"))
