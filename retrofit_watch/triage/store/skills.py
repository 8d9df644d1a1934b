"""The skills that have been seen, and their versions."""

from __future__ import annotations

import json

from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.triage.store.database import Database


def load(db: Database) -> dict[str, Skill]:
    return {row[0]: Skill(*row) for row in db.run("SELECT id, name, home FROM skills")}


def known_as(db: Database, source: Source) -> Skill | None:
    rows = db.run(
        "SELECT id, name, home FROM sources JOIN skills ON skill = id WHERE source = ?", source
    )
    return Skill(*rows[0]) if rows else None


def remember(db: Database, source: Source, skill: Skill) -> None:
    db.run("INSERT OR IGNORE INTO skills VALUES (?, ?, ?)", skill.id, skill.name, skill.home)
    db.insert("sources", [(source, skill.id)])


def version_of(db: Database, skill: Skill, wording: Wording, at: float) -> int:
    """The version that this text is, added if it is new."""
    query = "SELECT id, text, substituted FROM versions WHERE skill = ? ORDER BY id DESC"
    with db.reading():
        known = [
            (id_, Wording(text, tuple(json.loads(values))))
            for id_, text, values in db.run(query, skill.id)
        ]
    for version, other in known:
        if wording.matches(other):
            ran_by(db, version, at)
            return int(version)
    db.insert("versions", [(None, skill.id, wording.text, json.dumps(wording.values), at)])
    return int(db.run("SELECT last_insert_rowid()")[0][0])


def ran_by(db: Database, version: int, moment: float) -> None:
    db.run(
        "UPDATE versions SET first_run = ? WHERE id = ? AND first_run > ?", moment, version, moment
    )


def first_runs(db: Database) -> dict[int, float]:
    return {row[0]: row[1] for row in db.run("SELECT id, first_run FROM versions")}
