"""What was read of each session."""

from __future__ import annotations

import json

from retrofit_watch.evidence import serial
from retrofit_watch.queue.entry import tally_of
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.job import Ending, Job
from retrofit_watch.triage.model import Passage, Reading, Run, Sighting
from retrofit_watch.triage.store import skills
from retrofit_watch.triage.store.database import Database, Row

_PLAIN = (
    *("transcript", "rules", "data_dirs", "branch", "skipped_lines", "unreadable"),
    *("cwd", "origin", "watched", "taught", "lacks_words", "has_lost_records", "is_provisional"),
)


def changed_since(db: Database, revision: int) -> list[Reading]:
    return _load(db, "sessions.revision > ?", revision)


def find(db: Database, session: str) -> Reading | None:
    return next(iter(_load(db, "sessions.id = ?", session)), None)


def save(db: Database, reading: Reading) -> None:
    """Replace the session's reading. Its points must be without their prose already."""
    reading.revision = db.advance("sessions")
    remove(db, reading.session)
    db.insert("sessions", [(reading.session, reading.revision, _facts(reading))])
    db.insert("runs", map(_run_row, reading.runs))
    db.insert("sightings", map(_sighting_row, reading.sightings))


def remove(db: Database, session: str) -> None:
    db.run("DELETE FROM sessions WHERE id = ?", session)


def dump_watches(watches: list[Watch]) -> str:
    return json.dumps([watch.as_json() for watch in watches])


def load_watches(text: str) -> list[Watch]:
    return [Watch(**watch) for watch in json.loads(text)]


def _facts(reading: Reading) -> str:
    job = reading.job
    return json.dumps(
        {
            **{name: getattr(reading, name) for name in _PLAIN},
            "stamps": reading.stamps,
            "watches": [watch.as_json() for watch in reading.watches],
            "tallies": [tally.as_json() for tally in reading.tallies],
            "job": [job.name, job.ending and job.ending.value, job.has_exited, job.was_attended],
        }
    )


def _run_row(run: Run) -> Row:
    whose = run.session, run.skill.id, run.source, run.version
    return *whose, run.at, run.record, run.is_failing, json.dumps(run.passages)


def _sighting_row(each: Sighting) -> Row:
    point = json.dumps(serial.to_json(each.point, private=True))
    whose = each.session, each.skill.id, each.version, each.folder
    return *whose, each.is_orphan, each.is_outdated, *(each.spot or (None, None)), point


def _load(db: Database, condition: str, value: object) -> list[Reading]:
    def rows_of(table: str) -> list[Row]:
        chosen = f"session IN (SELECT id FROM sessions WHERE {condition})"
        # In the order of the table's index, so that SQLite need not sort them.
        return db.run(f"SELECT * FROM {table} WHERE {chosen} ORDER BY session, rowid", value)

    with db.reading():
        rows = db.run(f"SELECT * FROM sessions WHERE {condition}", value)
        readings = {row[0]: _reading(*row) for row in rows}
        if not readings:
            return []
        known = skills.load(db)
        for session, skill, source, version, at, record, is_failing, listed in rows_of("runs"):
            passages = tuple(Passage(v, tuple(r), tuple(f)) for v, r, f in json.loads(listed))
            readings[session].runs.append(
                Run(
                    session,
                    known[skill],
                    Source(source),
                    version,
                    at,
                    record,
                    bool(is_failing),
                    passages,
                )
            )
        for session, skill, version, folder, *rest in rows_of("sightings"):
            is_orphan, is_outdated, blamed_version, blamed_line, document = rest
            readings[session].sightings.append(
                Sighting(
                    *(session, known[skill], version, folder),
                    *(serial.from_json(json.loads(document)), bool(is_orphan), bool(is_outdated)),
                    spot=blamed_version and (blamed_version, blamed_line),
                )
            )
    return list(readings.values())


def _reading(session: str, revision: int, document: str) -> Reading:
    facts = json.loads(document)
    name, ending, has_exited, was_attended = facts["job"]
    return Reading(
        **{name: facts[name] for name in _PLAIN},
        session=session,
        stamps={name: (size, written) for name, (size, written) in facts["stamps"].items()},
        watches=[Watch(**watch) for watch in facts["watches"]],
        tallies=list(map(tally_of, facts["tallies"])),
        job=Job(name, ending and Ending(ending), has_exited, was_attended),
        revision=revision,
    )
