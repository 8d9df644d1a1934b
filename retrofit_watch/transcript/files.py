"""Where a session's files are, and how long the client keeps them."""

from __future__ import annotations

import os

from retrofit_watch.system import disk, jsonl, paths

DEFAULT_RETENTION_DAYS = 30

# The size and the time of writing of each of a session's files, by `name_of`.
Stamps = dict[str, tuple[int, int]]


class Locator:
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
    return [path for path in files if path.endswith(".jsonl") and not _is_subagent(path)]


def session_of(transcript: str) -> str:
    return os.path.basename(transcript).removesuffix(".jsonl")


def subagents_of(transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    return [path for path in paths.children(folder) if _is_subagent(path)]


def parent_keys(subagent: str) -> list[str]:
    """The ids that can tie a subagent to the call that started it: the call's, and its own."""
    meta = jsonl.read_object(subagent.removesuffix(".jsonl") + ".meta.json")
    keys = [jsonl.text(meta, "toolUseId"), session_of(subagent).removeprefix("agent-")]
    return [key for key in keys if key]


def stamps(transcript: str) -> Stamps:
    return {
        name_of(path, transcript): disk.stamp(path)
        for path in (transcript, *subagents_of(transcript))
    }


def name_of(file: str, transcript: str) -> str:
    """A file's name within its session, which stays when the session moves."""
    return "" if file == transcript else os.path.basename(file)


def last_written(of_session: Stamps) -> float:
    return max(written for _, written in of_session.values()) / 1e9


def retention_days() -> int:
    settings = jsonl.read_object(os.path.join(paths.config_dir(), "settings.json"))
    return jsonl.number(settings, "cleanupPeriodDays") or DEFAULT_RETENTION_DAYS


def _is_subagent(path: str) -> bool:
    return os.path.basename(path).startswith("agent-") and path.endswith(".jsonl")
