"""What was read of each session."""

from __future__ import annotations

import json

from retrofit_watch.evidence import serial
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.job import Ending, Job
from retrofit_watch.triage.model import Reading, Run, Sighting
from retrofit_watch.triage.store import skills
from retrofit_watch.triage.store.database import Database, Row


def changed_since(db: Database, revision: int) -> list[Reading]:
    return _load(db, "sessions.revision > ?", revision)


def find(db: Database, session: str) -> Reading | None:
    return next(iter(_load(db, "sessions.id = ?", session)), None)


def save(db: Database, reading: Reading) -> None:
    """Replace the session's reading. Its points must be without their prose already."""
    session, reading.revision = reading.session, db.advance("sessions")
    db.run("DELETE FROM sessions WHERE id = ?", session)
    row = (
        *(session, reading.revision, reading.transcript, json.dumps(reading.stamps), reading.rules),
        *(dump_watches(reading.watches), json.dumps(reading.data_dirs), reading.branch),
        json.dumps([reading.job.name, reading.job.ending and reading.job.ending.value]),
        *(reading.skipped_lines, json.dumps(reading.unreadable), reading.lacks_words),
    )
    db.insert("sessions", [row])
    db.insert("runs", ((session, run.skill.id, run.version, run.at) for run in reading.runs))
    db.insert("sightings", map(_sighting_row, reading.sightings))


def dump_watches(watches: list[Watch]) -> str:
    return json.dumps([watch.as_json() for watch in watches])


def load_watches(text: str) -> list[Watch]:
    return [Watch(**watch) for watch in json.loads(text)]


def _sighting_row(sighting: Sighting) -> Row:
    point = json.dumps(serial.to_json(sighting.point, private=True))
    whose = sighting.skill.id, sighting.version, sighting.folder
    return sighting.session, *whose, sighting.is_orphan, sighting.is_outdated, point


def _load(db: Database, condition: str, value: object) -> list[Reading]:
    def rows_of(table: str) -> list[Row]:
        joined = f"{table} JOIN sessions ON session = sessions.id"
        return db.run(
            f"SELECT {table}.* FROM {joined} WHERE {condition} ORDER BY {table}.rowid", value
        )

    with db.reading():
        rows = db.run(f"SELECT * FROM sessions WHERE {condition}", value)
        readings = {row[0]: _reading(row) for row in rows}
        known = skills.load(db) if readings else {}
        for session, skill, version, at in rows_of("runs"):
            readings[session].runs.append(Run(session, known[skill], version, at))
        for session, skill, version, folder, *flags, document in rows_of("sightings"):
            point = serial.from_json(json.loads(document))
            sighting = Sighting(session, known[skill], version, folder, point, *map(bool, flags))
            readings[session].sightings.append(sighting)
    return list(readings.values())


def _reading(row: Row) -> Reading:
    session, revision, transcript, stamps, rules, watches, data_dirs, *rest = row
    branch, job, skipped_lines, unreadable, lacks_words = rest
    name, ending = json.loads(job)
    return Reading(
        session=session,
        transcript=transcript,
        stamps={name: (size, written) for name, (size, written) in json.loads(stamps).items()},
        rules=rules,
        watches=load_watches(watches),
        data_dirs=json.loads(data_dirs),
        branch=branch,
        job=Job(name, ending and Ending(ending)),
        skipped_lines=skipped_lines,
        unreadable=json.loads(unreadable),
        lacks_words=bool(lacks_words),
        revision=revision,
    )
