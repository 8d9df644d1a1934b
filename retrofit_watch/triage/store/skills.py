"""The skills that have been seen: their sources, and the versions of their files."""

from __future__ import annotations

import json
from typing import NamedTuple

from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.skills.watch import Watch
from retrofit_watch.triage.model import Version
from retrofit_watch.triage.store.database import Database


class Known(NamedTuple):
    """A source: which skill it is, and how it was watched under certain conditions."""

    skill: Skill
    conditions: str = ""
    watch: Watch | None = None


def load(db: Database) -> dict[str, Skill]:
    return {row[0]: Skill(*row) for row in db.run("SELECT id, name, home FROM skills")}


def sources(db: Database) -> dict[Source, Known]:
    with db.reading():
        skills = load(db)
        return {
            Source(source): Known(
                skills[skill], conditions, None if watch == "null" else Watch(**json.loads(watch))
            )
            for source, skill, conditions, watch in db.run("SELECT * FROM sources ORDER BY source")
        }


def remember(db: Database, source: Source, known: Known) -> None:
    skill, watch = known.skill, json.dumps(known.watch and known.watch.as_json())
    db.run("INSERT OR IGNORE INTO skills VALUES (?, ?, ?)", skill.id, skill.name, skill.home)
    db.insert("sources", [(source, skill.id, known.conditions, watch)])
    db.advance("skills")


def clones(db: Database) -> list[str]:
    return [folder for (folder,) in db.run("SELECT folder FROM clones")]


def name_clone(db: Database, folder: str) -> None:
    db.insert("clones", [(folder,)])
    db.advance("skills")


def versions(db: Database, skill: str, after: int = 0) -> list[Version]:
    with db.reading():
        rows = db.run("SELECT * FROM versions WHERE skill = ? AND id > ? ORDER BY id", skill, after)
        return [
            Version(id_, skill, file, Wording(text, tuple(json.loads(values))), bool(is_whole), at)
            for id_, _, file, text, values, is_whole, at in rows
        ]


def save_version(db: Database, version: Version) -> int:
    """One with the id 0 is new, and gets an id."""
    text, values = version.wording.text, json.dumps(version.wording.values)
    row = version.skill, version.file, text, values, version.is_whole, version.first_run
    if version.id:
        db.run(
            "UPDATE versions SET text = ?, substituted = ? WHERE id = ?", text, values, version.id
        )
    else:
        db.insert("versions", [(None, *row)])
    db.advance("skills")
    return version.id or int(db.run("SELECT max(id) FROM versions")[0][0])


def ran_by(db: Database, version: int, moment: float) -> None:
    db.run(
        "UPDATE versions SET first_run = ? WHERE id = ? AND first_run > ?", moment, version, moment
    )


def first_runs(db: Database) -> dict[int, float]:
    return {row[0]: row[1] for row in db.run("SELECT id, first_run FROM versions")}
