"""Handles the start of a session: sets aside its earlier turns, and tells of pending retros."""

from __future__ import annotations

import os
import time

from retrofit_watch import UserError
from retrofit_watch.hook import state, user_presence
from retrofit_watch.hook.stop import get_transcript_path, require_session_id, start_session
from retrofit_watch.system import config, disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


def baseline(payload: Json, data_dir: str, now: float) -> None:
    """Keep the earlier turns of a resumed or forked session from counting, if it is new to us."""
    state_path = state.file_path(data_dir, require_session_id(payload))
    if os.path.exists(state_path):
        return
    session = start_session(config.Config(), data_dir, now)
    transcript_size, _ = disk.stamp(get_transcript_path(payload))
    if transcript_size:
        session.ignore_existing_lines(transcript_size)
    else:
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now))
        session.past_time = f"{second}.{int(now % 1 * 1000):03}Z"
    state.save(state_path, session)


def pending(payload: Json, data_dir: str, now: float) -> Json | None:
    """Return a reply that tells the user of pending retros or a broken config, or else None.

    The reply is one line for the person, and adds nothing to the model's context.
    """
    if not user_presence.is_attended():
        return None
    from retrofit_watch import queue
    from retrofit_watch.text.masking import safe_line
    from retrofit_watch.text.plurals import count

    notices = []
    pending_count = len(queue.read([data_dir]).pending)
    if pending_count:
        notices.append(
            f"{count(pending_count, 'retro')} pending. "
            "Open retrofit-watch-tui, or type /retrofit-watch:retrofit-watch pending."
        )
    try:
        config.load()
    except UserError as problem:
        notices.append(f"Paused, as the config cannot be read: {safe_line(str(problem), 400)}")
    return {"systemMessage": "retrofit-watch: " + " ".join(notices)} if notices else None
