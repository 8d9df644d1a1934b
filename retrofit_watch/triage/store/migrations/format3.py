"""Format 3, of release 2.0, and export version 2. They stored a command or an agent as a skill.

Its source was `skill:<file>`, and its file was called `SKILL.md`. What is already in today's form
is left as it is.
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
    """Change the documents in place. One that cannot be understood stays as it is."""
    entries: dict[str, str] = {}
    for skill in documents["sources"].values():
        with suppress(*codec.MALFORMED):
            _upgrade_skill(skill, entries)
    documents["sources"] = {_source(key): skill for key, skill in documents["sources"].items()}
    for session in documents["sessions"].values():
        with suppress(*codec.MALFORMED):
            _upgrade_session(session, entries)
    for version in documents["versions"].values():
        with suppress(*codec.MALFORMED):
            version["file"] = entries.get(version["skill"], version["file"])


def upgrade_export(document: Json) -> None:
    """Change it in place. Its versions get their files' names as they are imported."""
    for session in document["sessions"]:
        _upgrade_session(session, {})


def _upgrade_session(session: Json, entries: dict[str, str]) -> None:
    session["watched"] = list(map(_source, session.get("watched", ())))
    for part in ("runs", "cards", "requests", "reviews"):
        for item in session.get(part, ()):
            _upgrade_skill(item["skill"], entries)
            for name in ("source", "owner"):
                if name in item:
                    item[name] = _source(item[name])
            if blame := item.get("blame"):
                blame["file"] = entries.get(item["skill"]["id"], blame["file"])


def _upgrade_skill(skill: Json, entries: dict[str, str]) -> None:
    """Give it its kind. Note the name of a command's or an agent's file in `entries`, by its id."""
    if "kind" not in skill:
        skill["kind"] = skill.pop("defines", "") or _kind_by_id(skill["id"], skill["name"])
    if (decoded := codec.decode(Skill, skill)).is_one_file:
        entries[decoded.id] = decoded.entry


def _kind_by_id(id_: str, name: str) -> str:
    if id_.startswith("kit:"):
        return KIT
    return COMMAND if id_.startswith("plugin:") and ":" in name else SKILL


def _source(key: str) -> str:
    """Tell a command or an agent by the nearest folder above its file that names a kind."""
    path = key.removeprefix("skill:")
    if path != key and path.endswith(".md"):
        for folder in reversed(paths.parts(path)[:-1]):
            if folder in _KIND_BY_FOLDER:
                return Source(_KIND_BY_FOLDER[folder], path).key
    return key
