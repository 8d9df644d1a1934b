"""Upgrades format 3, of release 2.0, and export version 2.

They stored a command or an agent as a skill: its source was `skill:<file>`, and its file was called
`SKILL.md`. What is already in today's form is left as it is.
"""

from __future__ import annotations

from contextlib import suppress

from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import AGENT, COMMAND, KIT, SKILL, Source
from retrofit_watch.system import paths
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.store import codec

_KIND_BY_FOLDER = {"skills": SKILL, "commands": COMMAND, "agents": AGENT}


def upgrade_store(documents: dict[str, dict[str, Json]]) -> None:
    """Upgrade the store's documents in place. One that cannot be understood stays as it is."""
    entry_files: dict[str, str] = {}  # the file name of each command and agent, by its id
    for skill in documents["sources"].values():
        with suppress(*codec.MALFORMED):
            _upgrade_skill(skill, entry_files)
    documents["sources"] = {
        _upgrade_source_key(key): skill for key, skill in documents["sources"].items()
    }
    for session in documents["sessions"].values():
        with suppress(*codec.MALFORMED):
            _upgrade_session(session, entry_files)
    for version in documents["versions"].values():
        with suppress(*codec.MALFORMED):
            version["file"] = entry_files.get(version["skill"], version["file"])


def upgrade_export(document: Json) -> None:
    """Upgrade an export in place. Its versions get their files' names as they are imported."""
    for session in document["sessions"]:
        _upgrade_session(session, {})


def _upgrade_session(session: Json, entry_files: dict[str, str]) -> None:
    """Upgrade, in place, the skills, sources and blamed files throughout a session."""
    session["watched"] = list(map(_upgrade_source_key, session.get("watched", ())))
    for part in ("runs", "cards", "requests", "reviews"):
        for item in session.get(part, ()):
            _upgrade_skill(item["skill"], entry_files)
            for name in ("source", "owner"):
                if name in item:
                    item[name] = _upgrade_source_key(item[name])
            if blame := item.get("blame"):
                blame["file"] = entry_files.get(item["skill"]["id"], blame["file"])


def _upgrade_skill(skill: Json, entry_files: dict[str, str]) -> None:
    """Give a skill its kind. For a command or an agent, note its file's name in `entry_files`."""
    if "kind" not in skill:
        skill["kind"] = skill.pop("defines", "") or _infer_kind(skill["id"], skill["name"])
    if (decoded := codec.decode(Skill, skill)).is_one_file:
        entry_files[decoded.id] = decoded.entry


def _infer_kind(id_: str, name: str) -> str:
    """Work out from a skill's id and name whether it is a kit, a plugin's command or a skill."""
    if id_.startswith("kit:"):
        return KIT
    return COMMAND if id_.startswith("plugin:") and ":" in name else SKILL


def _upgrade_source_key(key: str) -> str:
    """Return a source's key with its true kind, if it is a command or an agent stored as a skill.

    The kind comes from the nearest folder above the file that names one.
    """
    path = key.removeprefix("skill:")
    if path != key and path.endswith(".md"):
        for folder in reversed(paths.parts(path)[:-1]):
            if folder in _KIND_BY_FOLDER:
                return Source(_KIND_BY_FOLDER[folder], path).key
    return key
