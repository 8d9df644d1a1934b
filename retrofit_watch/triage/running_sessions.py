"""Which sessions are still at work. One that has not said that it ended is, for ten minutes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from retrofit_watch.runs.session import Session
from retrofit_watch.skills import plugins
from retrofit_watch.system import paths
from retrofit_watch.transcript import extras, files
from retrofit_watch.transcript.events import SlashCommand
from retrofit_watch.transcript.extras import AgentSetting
from retrofit_watch.triage.board import Board

STILL_RUNNING_SECONDS = 600


def is_running(session: Session, now: float) -> bool:
    is_recent = session.touched > now - STILL_RUNNING_SECONDS
    return is_recent and not (session.job.has_exited or session.origin)


def is_running_in(checkout: str, now: float) -> bool:
    folders = (files.working_folder(each) or checkout for each in _transcripts(now))
    return any(plugins.parts_below(paths.real(e) or "", checkout) is not None for e in folders)


def phases_of(kit: str, board: Board, now: float) -> list[str]:
    """List the folders in which a phase of this kit is running, read or not."""
    read = {run.session for run in board.kit_runs.get(kit, ())}
    found = []
    for transcript in _transcripts(now):
        id_ = files.session_of(transcript)
        is_known = id_ in read and not board.sessions[id_].job.was_attended
        if is_known or _begins_with_the_kit(transcript, kit):
            found.append(files.working_folder(transcript))
    return list(dict.fromkeys(found))


def _begins_with_the_kit(transcript: str, kit: str) -> bool:
    records = files.first_records(transcript, b'"agent-setting"', b"<command-name>")
    events = (event for record in records for event in extras.all_events_of(record))
    named = (each for each in events if isinstance(each, (AgentSetting, SlashCommand)))
    return any(each.name.startswith(f"{kit}-") for each in named)


def _transcripts(now: float) -> Iterator[str]:
    """Yield those that were written lately, by the session or by a subagent, and have not ended."""
    since = (now - STILL_RUNNING_SECONDS) * 1e9
    written = (path for path, (_, modified) in files.all_stamps() if modified > since)
    for transcript in dict.fromkeys(map(files.transcript_of, written)):
        with suppress(OSError):
            if not files.has_exited(transcript):
                yield transcript
