"""The decisions in force, and the changes that are on their way."""

from __future__ import annotations

import json

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.model import (
    Change,
    Decided,
    Decision,
    Finished,
    Lesson,
    Record,
    Retro,
    Role,
)
from retrofit_watch.triage.store.database import Database, Row
from retrofit_watch.triage.store.sessions import dump_watches, load_watches


def load(db: Database) -> Decided:
    with db.reading():
        decisions = map(_decision, db.run("SELECT * FROM decisions ORDER BY at, rowid"))
        finished = map(_finished, db.run("SELECT * FROM finished"))
        return Decided(
            {each.id: each for each in decisions}, {each.entry: each for each in finished}
        )


def find(db: Database, decision_id: str) -> Decision | None:
    with db.reading():
        return next(
            map(_decision, db.run("SELECT * FROM decisions WHERE id = ?", decision_id)), None
        )


def apply(db: Database, change: Change) -> None:
    if not change:
        return
    with db.writing(durable=True):
        for decision in change.remove:
            db.run("DELETE FROM decisions WHERE id = ?", decision.id)
        for finished in change.restore:
            db.run("DELETE FROM finished WHERE entry = ?", finished.entry)
        db.insert("decisions", map(_decision_row, change.add))
        db.insert("finished", map(_finished_row, change.finish))
        db.advance("decisions")


def announce(db: Database, change: Change) -> None:
    rows = [
        *(list(map(_decision_row, decisions)) for decisions in (change.add, change.remove)),
        *(list(map(_finished_row, entries)) for entries in (change.finish, change.restore)),
    ]
    with db.writing(durable=True):
        db.insert("intents", [(1, json.dumps(rows))])


def announced(db: Database) -> Change | None:
    """There is one at most, since changes are made under a lock."""
    with db.reading():
        for (text,) in db.run("SELECT change FROM intents"):
            add, remove, finish, restore = json.loads(text)
            return Change(
                tuple(map(_decision, add)),
                tuple(map(_decision, remove)),
                tuple(map(_finished, finish)),
                tuple(map(_finished, restore)),
            )
    return None


def conclude(db: Database, change: Change) -> None:
    """Apply what came of the announced change, which is nothing if it was dropped."""
    with db.writing(durable=True):
        db.run("DELETE FROM intents")
        apply(db, change)


def _decision_row(each: Decision) -> Row:
    return (
        *(each.id, each.act, each.at, each.last_seen, json.dumps(sorted(each.records))),
        *(each.outcome and each.outcome.value, each.role.value, each.note, each.closes),
        *(json.dumps(list(map(vars, each.lessons))), json.dumps(each.retro)),
    )


def _decision(row: Row) -> Decision:
    id_, act, at, last_seen, listed, outcome, role, note, closes, lessons, retro = row
    return Decision(
        *(id_, act, at, last_seen, frozenset(Record(*record) for record in json.loads(listed))),
        *(Outcome.named(outcome), Role(role), note, bool(closes)),
        lessons=tuple(Lesson(**each) for each in json.loads(lessons)),
        retro=None if retro == "null" else Retro(*json.loads(retro)),
    )


def _finished_row(each: Finished) -> Row:
    watches, outcome = dump_watches(each.watches), each.outcome and each.outcome.value
    return each.entry, each.session, each.data_dir, watches, each.act, each.at, outcome, each.until


def _finished(row: Row) -> Finished:
    entry, session, data_dir, watches, act, at, outcome, until = row
    return Finished(
        entry, session, data_dir, load_watches(watches), act, at, Outcome.named(outcome), until
    )
