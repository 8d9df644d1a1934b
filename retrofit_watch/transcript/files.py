"""Where a session's files are."""

from __future__ import annotations

import os

from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.transcript.reader import MAX_LINE_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from retrofit_watch.system.jsonl import Json, Parser

MAX_OPENING_LINES = 200

# The size and the time of writing of each of a session's files, by `name_of`.
Stamps = dict[str, tuple[int, int]]


class TranscriptLocator:
    """Finds a transcript, which moves between project folders as its session changes worktree.

    Each folder is listed once, however many transcripts are gone; so make one for each job.
    """

    def __init__(self) -> None:
        self._listed: dict[str, dict[str, str]] = {}

    def locate(self, recorded: str, session: str) -> str | None:
        if os.path.exists(recorded):
            return recorded
        roots = [paths.projects_dir()]
        if paths.parts(recorded)[-3:-2] == ["projects"]:
            roots.append(os.path.dirname(os.path.dirname(recorded)))
        for root in roots:
            if root not in self._listed:
                self._listed[root] = {session_of(path): path for path in all_transcripts(root)}
            if session in self._listed[root]:
                return self._listed[root][session]
        return None


def all_transcripts(root: str = "") -> list[str]:
    projects = paths.children(root or paths.projects_dir())
    files = (path for project in projects for path in paths.children(project))
    return [path for path in files if path.endswith(".jsonl") and not is_subagent(path)]


def session_of(transcript: str) -> str:
    return os.path.basename(transcript).removesuffix(".jsonl")


def subagents_of(transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    found = paths.children(folder)
    runs = paths.children(os.path.join(folder, "workflows")) if found else []
    found += [path for run in runs for path in paths.children(run)]
    return list(filter(is_subagent, found))


def transcript_of(file: str) -> str:
    """The main one of the session that has this file."""
    session, is_below, _ = file.rpartition(f"{os.sep}subagents{os.sep}")
    return f"{session}.jsonl" if is_below and is_subagent(file) else file


def parent_keys(subagent: str) -> list[str]:
    """The ids that can tie a subagent to its call: the call's, its own, and its Workflow's."""
    keys = [jsonl.text(_meta(subagent), "toolUseId"), session_of(subagent).removeprefix("agent-")]
    return [key for key in (*keys, os.path.basename(os.path.dirname(subagent))) if key]


def agent_type(subagent: str) -> str:
    return jsonl.text(_meta(subagent), "agentType")


def _meta(subagent: str) -> Json:
    return jsonl.read_object(subagent.removesuffix(".jsonl") + ".meta.json")


def stamps(transcript: str) -> Stamps:
    return {
        name_of(path, transcript): disk.stamp(path)
        for path in (transcript, *subagents_of(transcript))
    }


def all_stamps() -> list[tuple[str, tuple[int, int]]]:
    """Of every session's files. Few sessions have a folder, so only those are looked into."""
    found = []
    for project in paths.children(paths.projects_dir()):
        for path in paths.children(project):
            own = [path] if path.endswith(".jsonl") else subagents_of(path)
            found += [(each, disk.stamp(each)) for each in own]
    return found


def name_of(file: str, transcript: str) -> str:
    """A file's name within its session, which stays when the session moves."""
    return "" if file == transcript else os.path.basename(file)


def last_written(of_session: Stamps) -> float:
    return max(written for _, written in of_session.values()) / 1e9


def opening_records(file: str, parse: Parser = jsonl.parse) -> Iterator[Json]:
    """Yield a file's records up to and with the assistant's first; none if it cannot be read."""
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


def first_records(transcript: str, *hints: bytes) -> Iterator[Json]:
    """Parse those of a file's first lines that hold any of these bytes."""
    try:
        with disk.open_regular(transcript) as file:
            lines = file.read(1 << 18).split(b"\n")
    except OSError:
        lines = []
    return (jsonl.parse(line) or {} for line in lines if any(each in line for each in hints))


def forks_of(transcript: str) -> list[str]:
    """Find the later transcripts beside it that begin with a copy of its records."""
    id_, written = session_of(transcript), disk.modified_time(transcript)
    beside = (e for e in paths.children(os.path.dirname(transcript)) if e.endswith(".jsonl"))
    later = (each for each in beside if each != transcript and disk.modified_time(each) >= written)
    return [
        path
        for path in later
        if any(each.get("requestSessionId") == id_ for each in first_records(path, id_.encode()))
    ]


def last_record(transcript: str) -> Json | None:
    """None if the last line is not whole."""
    with disk.open_regular(transcript) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_LINE_BYTES))
        return jsonl.parse(file.read().rstrip().rpartition(b"\n")[2])


def has_exited(transcript: str) -> bool:
    return (last_record(transcript) or {}).get("type") == "cost-state"


def is_subagent(path: str) -> bool:
    return os.path.basename(path).startswith("agent-") and path.endswith(".jsonl")
