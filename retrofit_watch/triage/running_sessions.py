"""Tells which sessions are still at work.

A session that has not said that it ended counts as running for ten minutes after its last write.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from retrofit_watch.runs.session import Session
from retrofit_watch.skills import plugins
from retrofit_watch.system import paths
from retrofit_watch.transcript import extra_events, files
from retrofit_watch.transcript.events import SlashCommand
from retrofit_watch.transcript.extra_events import AgentSetting
from retrofit_watch.triage.board import Board

STILL_RUNNING_SECONDS = 600


def is_running(session: Session, now: float) -> bool:
    """Tell whether a session of this machine was written lately and has not ended."""
    is_recent = session.touched > now - STILL_RUNNING_SECONDS
    return is_recent and not (session.job.has_exited or session.origin)


def is_running_in(checkout: str, now: float) -> bool:
    """Tell whether any running session works in this checkout, or in a folder that is unknown."""
    for transcript in _find_running_transcripts(now):
        folder = files.working_folder(transcript) or checkout
        if plugins.parts_below(paths.resolve_links(folder) or "", checkout) is not None:
            return True
    return False


def list_running_phase_folders(kit: str, board: Board, now: float) -> list[str]:
    """List the folders in which a phase of this kit is running, whether or not it has been read."""
    kit_sessions = {run.session for run in board.kit_runs.get(kit, ())}
    folders = []
    for transcript in _find_running_transcripts(now):
        session_id = files.session_of(transcript)
        is_known = session_id in kit_sessions and not board.sessions[session_id].job.was_attended
        if is_known or _begins_with_the_kit(transcript, kit):
            folders.append(files.working_folder(transcript))
    return list(dict.fromkeys(folders))


def _begins_with_the_kit(transcript: str, kit: str) -> bool:
    """Tell whether a transcript's first records start one of the kit's agents or commands."""
    for record in files.first_records_containing(transcript, b'"agent-setting"', b"<command-name>"):
        for event in extra_events.all_events_of(record):
            if isinstance(event, (AgentSetting, SlashCommand)) and event.name.startswith(f"{kit}-"):
                return True
    return False


def _find_running_transcripts(now: float) -> Iterator[str]:
    """Yield the transcripts that a session or its subagent wrote lately, unless they have ended."""
    since_ns = (now - STILL_RUNNING_SECONDS) * 1e9
    recent_files = (path for path, (_, modified) in files.all_stamps() if modified > since_ns)
    for transcript in dict.fromkeys(map(files.main_transcript_of, recent_files)):
        with suppress(OSError):
            if not files.has_exited(transcript):
                yield transcript
