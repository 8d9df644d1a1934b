"""Where a session's files are, and how long the client keeps them."""

from __future__ import annotations

import os

from retrofit_watch.system import disk, jsonl, paths

DEFAULT_RETENTION_DAYS = 30


def locate(recorded: str, session: str) -> str | None:
    """The transcript, which moves between project folders as a session changes worktree."""
    if os.path.exists(recorded):
        return recorded
    if not paths.is_plain_name(session):
        return None
    roots = [paths.projects_dir()]
    if paths.parts(recorded)[-3:-2] == ["projects"]:
        roots.append(os.path.dirname(os.path.dirname(recorded)))
    for root in dict.fromkeys(roots):
        for project in paths.children(root):
            moved = os.path.join(project, session + ".jsonl")
            if os.path.exists(moved):
                return moved
    return None


def all_transcripts() -> list[str]:
    projects = paths.children(paths.projects_dir())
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


def fingerprint(transcript: str) -> list[int]:
    """The session's total size, and its last write in nanoseconds, subagents included."""
    stamps = [disk.stamp(path) for path in (transcript, *subagents_of(transcript))]
    return [sum(size for size, _ in stamps), max(written for _, written in stamps)]


def retention_days() -> int:
    settings = jsonl.read_object(os.path.join(paths.config_dir(), "settings.json"))
    return jsonl.number(settings, "cleanupPeriodDays") or DEFAULT_RETENTION_DAYS


def _is_subagent(path: str) -> bool:
    return os.path.basename(path).startswith("agent-") and path.endswith(".jsonl")
