"""Finds a session's files, and reads their first and last records."""

from __future__ import annotations

import os

from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.transcript.reader import MAX_LINE_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from retrofit_watch.system.jsonl import Json, Parser

MAX_OPENING_LINES = 200

# The size and modification time of each of a session's files, by its name within the session.
Stamps = dict[str, tuple[int, int]]


class TranscriptLocator:
    """Finds a transcript, which moves between project folders as its session changes worktree.

    Each folder is listed once, however many transcripts are gone; so make one for each job.
    """

    def __init__(self) -> None:
        self._transcripts: dict[str, dict[str, str]] = {}  # root -> session id -> path

    def locate(self, recorded: str, session: str) -> str | None:
        """Return the path that a session's transcript has now; None if it is gone.

        `recorded` is the path that it was last known to have.
        """
        if os.path.exists(recorded):
            return recorded
        roots = [paths.projects_dir()]
        if paths.parts(recorded)[-3:-2] == ["projects"]:
            roots.append(os.path.dirname(os.path.dirname(recorded)))
        for root in roots:
            if root not in self._transcripts:
                self._transcripts[root] = {session_of(path): path for path in all_transcripts(root)}
            if session in self._transcripts[root]:
                return self._transcripts[root][session]
        return None


def all_transcripts(root: str = "") -> list[str]:
    """List every main transcript under `root`, which defaults to the client's projects folder."""
    projects = paths.children(root or paths.projects_dir())
    files = (path for project in projects for path in paths.children(project))
    return [path for path in files if path.endswith(".jsonl") and not is_subagent(path)]


def session_of(transcript: str) -> str:
    """Return the session id that a transcript's file name gives."""
    return os.path.basename(transcript).removesuffix(".jsonl")


def subagents_of(transcript: str) -> list[str]:
    """List the files of a session's subagents, including those that a Workflow started."""
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    candidates = paths.children(folder)
    if candidates:
        for workflow_run in paths.children(os.path.join(folder, "workflows")):
            candidates += paths.children(workflow_run)
    return [path for path in candidates if is_subagent(path)]


def main_transcript_of(file: str) -> str:
    """Return the main transcript of the session that a file belongs to."""
    session_folder, separator, _ = file.rpartition(f"{os.sep}subagents{os.sep}")
    return f"{session_folder}.jsonl" if separator and is_subagent(file) else file


def parent_keys(subagent: str) -> list[str]:
    """Return the ids that can tie a subagent to its call: the call's, its own, its Workflow's."""
    call_id = jsonl.text(_read_metadata(subagent), "toolUseId")
    agent_id = session_of(subagent).removeprefix("agent-")
    workflow_id = os.path.basename(os.path.dirname(subagent))
    return [key for key in (call_id, agent_id, workflow_id) if key]


def agent_type(subagent: str) -> str:
    """Return the agent type that a subagent's metadata gives; empty if it gives none."""
    return jsonl.text(_read_metadata(subagent), "agentType")


def _read_metadata(subagent: str) -> Json:
    """Read the `.meta.json` beside a subagent's file; empty if it cannot be read."""
    return jsonl.read_object(subagent.removesuffix(".jsonl") + ".meta.json")


def stamps(transcript: str) -> Stamps:
    """Return the size and modification time of a transcript and of its subagents' files."""
    return {
        name_in_session(path, transcript): disk.stamp(path)
        for path in (transcript, *subagents_of(transcript))
    }


def all_stamps() -> list[tuple[str, tuple[int, int]]]:
    """List the path, size and modification time of every file of every session.

    Few sessions have a folder, so only those that do are searched for subagents.
    """
    stamped = []
    for project in paths.children(paths.projects_dir()):
        for path in paths.children(project):
            session_files = [path] if path.endswith(".jsonl") else subagents_of(path)
            stamped += [(file, disk.stamp(file)) for file in session_files]
    return stamped


def name_in_session(file: str, transcript: str) -> str:
    """Return a file's name within its session, which stays the same when the session moves.

    The main transcript's name is empty.
    """
    return "" if file == transcript else os.path.basename(file)


def last_written(session_stamps: Stamps) -> float:
    """Return the time, in seconds since the epoch, at which any of these files last changed."""
    return max(written for _, written in session_stamps.values()) / 1e9


def opening_records(file: str, parse: Parser = jsonl.parse) -> Iterator[Json]:
    """Yield a file's records up to and including the assistant's first; none if unreadable."""
    try:
        with disk.open_regular(file) as lines:
            for _ in range(MAX_OPENING_LINES):
                record = parse(lines.readline(MAX_LINE_BYTES)) or {}
                yield record
                if record.get("type") == "assistant":
                    return
    except OSError:
        return


def working_folder(transcript: str) -> str:
    """Return the folder in which a session began; empty if its first records do not say."""
    return _first_value(transcript, "cwd")


def first_timestamp(file: str) -> str:
    """Return the time at which a file began; empty if its first records do not say."""
    return _first_value(file, "timestamp")


def _first_value(file: str, field: str) -> str:
    """Return the first text that one of the file's opening records has in this field."""
    for record in opening_records(file):
        if value := jsonl.text(record, field):
            return value
    return ""


def first_records_containing(transcript: str, *hints: bytes) -> Iterator[Json]:
    """Parse the lines in a file's first 256 KiB that contain any of the `hints`."""
    try:
        with disk.open_regular(transcript) as file:
            lines = file.read(1 << 18).split(b"\n")
    except OSError:
        lines = []
    return (jsonl.parse(line) or {} for line in lines if any(hint in line for hint in hints))


def forks_of(transcript: str) -> list[str]:
    """Find the later transcripts in the same folder that begin with a copy of this one."""
    session_id = session_of(transcript)
    written = disk.modified_time(transcript)
    forks = []
    for path in paths.children(os.path.dirname(transcript)):
        if path == transcript or not path.endswith(".jsonl") or disk.modified_time(path) < written:
            continue
        records = first_records_containing(path, session_id.encode())
        if any(record.get("requestSessionId") == session_id for record in records):
            forks.append(path)
    return forks


def last_record(transcript: str) -> Json | None:
    """Return the record on a transcript's last line; None if that line is not whole."""
    with disk.open_regular(transcript) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_LINE_BYTES))
        return jsonl.parse(file.read().rstrip().rpartition(b"\n")[2])


def has_exited(transcript: str) -> bool:
    """Tell whether a transcript ends with the record that the client writes as it exits."""
    return (last_record(transcript) or {}).get("type") == "cost-state"


def is_subagent(path: str) -> bool:
    """Tell whether a path has the name of a subagent's file."""
    return os.path.basename(path).startswith("agent-") and path.endswith(".jsonl")
