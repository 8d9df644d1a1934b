"""Ties each decision of format 1, which knew only a key, to the records that have that key."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from retrofit_watch.triage.format1 import keys
from retrofit_watch.triage.model import Change, Sighting
from retrofit_watch.triage.store import decisions, sessions, skills
from retrofit_watch.triage.store.database import Database

# A mute whose cards were pruned has a made-up sighting in this session, so that it can be listed.
NO_SESSION = ""


def adopt(
    db: Database,
    sightings: Sequence[Sighting],
    keys_of: Callable[[Sighting], Collection[str]] = lambda each: keys.candidates(each.point),
) -> None:
    waiting = db.run("SELECT k.* FROM format1_keys k JOIN decisions ON decision = decisions.id")
    found = [(each, keys_of(each)) for each in sightings] if waiting else []
    for decision_id, key, session, versions in waiting:
        met = [e for e, its_keys in found if key in its_keys and session in (None, e.session)]
        decision = decisions.find(db, decision_id) if met else None
        if decision is None:
            continue
        real = {record for record in decision.records if record.session != NO_SESSION}
        records = frozenset(real | {each.record for each in met})
        if records != decision.records:
            decisions.apply(db, Change(add=(replace(decision, records=records),)))
            _drop_stand_in(db, decision_id)
        for each in met:
            loaded = each.point.load and each.point.load.text
            if loaded and each.version and keys.version_of(loaded) in json.loads(versions):
                skills.ran_by(db, each.version, decision.last_seen)  # so it is no mend


def _drop_stand_in(db: Database, decision_id: str) -> None:
    reading = sessions.find(db, NO_SESSION)
    if reading and any(each.point.record == decision_id for each in reading.sightings):
        rest = [each for each in reading.sightings if each.point.record != decision_id]
        sessions.save(db, replace(reading, sightings=rest))
