"""Moves the files of format 1 into the store. Cut short at any point, it can be run again."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from retrofit_watch import queue
from retrofit_watch.evidence import RULES, keeping
from retrofit_watch.evidence.model import Kind, Point
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.transcript import files
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.catalog import Catalog
from retrofit_watch.triage.format1 import adoption, documents
from retrofit_watch.triage.index import placed, real_folder, session_of
from retrofit_watch.triage.model import Change, Decision, Reading, Record, Role, Sighting
from retrofit_watch.triage.store import decisions, sessions
from retrofit_watch.triage.store.database import Database, Row

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


def run(folder: str, db: Database, catalog: Catalog) -> list[str]:
    """Returns a message for each file that cannot be understood, and is left where it is."""
    decisions_file, cards_folder = (
        os.path.join(folder, name) for name in ("decisions.json", "evidence")
    )
    if db.fault or not any(map(os.path.exists, (decisions_file, cards_folder))):
        return []
    merged, faults = [], []
    with db.exclusively(), db.writing(durable=True):
        migration = _Migration(db, catalog)
        cards = [path for path in paths.children(cards_folder) if path.endswith(".json")]
        for path in filter(os.path.exists, (decisions_file, *cards)):
            try:
                if path == decisions_file:
                    migration.take_decisions(documents.read(path, documents.DECISIONS), path)
                else:
                    migration.take_cards(documents.read(path, documents.CARDS), path)
                merged.append(path)
            except (documents.Unusable, OSError) as error:
                faults.append(disk.explain(error))
    unfinished = [path for path in paths.children(cards_folder) if path.endswith(".tmp")]
    for path in (
        *merged,
        *unfinished,
        decisions_file + ".lock",
        os.path.join(folder, "scanned.json"),
    ):
        disk.remove(path)
    with suppress(OSError):
        os.rmdir(cards_folder)
    return faults


class _Migration:
    def __init__(self, db: Database, catalog: Catalog) -> None:
        self._db, self._catalog = db, catalog
        self._entries: dict[str, dict[str, Entry]] = {}  # by data directory and name of file

    def take_decisions(self, document: Json, path: str) -> None:
        db = self._db
        new = [
            each
            for each in _decisions(document, disk.modified(path))
            if not decisions.find(db, each[0].id)
        ]
        decisions.apply(db, Change(add=tuple(decision for decision, _ in new)))
        db.insert("format1_keys", ((decision.id, *key) for decision, key in new))
        self._list_mutes([(each, document["muted"][key[0]]) for each, key in new if each.mutes])
        # The command line may have read sessions before the TUI first opened.
        for reading in sessions.changed_since(db, 0):
            if reading.session != adoption.NO_SESSION:
                adoption.adopt(db, reading.sightings)
                sessions.save(db, replace(reading, is_provisional=True))

    def take_cards(self, document: Json, path: str) -> None:
        transcript, data_dir = document["transcript"], document["data_dir"]
        points = documents.points(document, path)
        entry = self._entry(data_dir, os.path.basename(path))
        session = session_of(entry) if entry else files.session_of(transcript)
        written = (entry and entry.ts) or disk.modified(path)
        old_keys = {
            self._sighting(session, placed(keeping.redone(each), session, transcript, written)): [
                each.symptom
            ]
            for each in points
        }
        adoption.adopt(self._db, list(old_keys), old_keys.__getitem__)
        reading = sessions.find(self._db, session) or Reading(
            *(session, transcript, {}, RULES, entry.watches if entry else [], [data_dir]),
            branch=safe_line(document["branch"]),
            skipped_lines=document["skipped_lines"],
        )
        known = {each.point.record for each in reading.sightings}
        reading.sightings += [each for each in old_keys if each.point.record not in known]
        sessions.save(self._db, reading)

    def _sighting(self, session: str, point: Point) -> Sighting:
        skill = self._catalog.skill_of(point.source)
        self._catalog.remember(point.source, skill)
        return Sighting(session, skill, None, real_folder(point.source), point, True, True)

    def _list_mutes(self, mutes: list[tuple[Decision, Json]]) -> None:
        session = adoption.NO_SESSION
        reading = sessions.find(self._db, session) or Reading(session, "", {}, RULES, [], [])
        for mute, saved in mutes:
            name, title = safe_line(saved["skill"]), safe_line(saved["title"])
            skill = Skill(f"name:{name}", name, "")
            self._catalog.remember(Source(skill.id), skill)
            point = Point(
                "", 0, Kind.TOOL_ERROR, name, None, None, title, Cause.OTHER, False, title
            )
            point = replace(point, record=mute.id, at=mute.at, symptom=mute.id)
            reading.sightings.append(Sighting(session, skill, None, "", point))
        sessions.save(self._db, reading)

    def _entry(self, data_dir: str, name: str) -> Entry | None:
        if data_dir not in self._entries:
            listed = queue.read([data_dir]).entries
            self._entries[data_dir] = {documents.cards_name(entry.id): entry for entry in listed}
        return self._entries[data_dir].get(name)


def _decisions(document: Json, written: float) -> Iterator[tuple[Decision, Row]]:
    """Each with its key, the one session that it is limited to, and the versions that it saw."""

    def made(id_: str, at: float) -> Decision:
        return Decision(f"format 1 {id_}", f"format 1 {id_}", at, 0, frozenset())

    for key in document["muted"]:
        mute = made(f"mute {key}", written)
        records = frozenset([Record(adoption.NO_SESSION, mute.id)])
        yield replace(mute, role=Role.MUTE, records=records), (key, None, "[]")
    for key, saved in document["lessons"].items():
        lesson = replace(made(f"lesson {key}", saved["ts"]), last_seen=saved["last_seen"])
        versions = json.dumps(saved["versions"])
        yield replace(lesson, outcome=Outcome.LESSONS, closes=False), (key, None, versions)
    for entry_id, outcomes in document["decided"].items():
        for key, outcome in outcomes.items():
            at = document["lessons"].get(key, {}).get("ts", written)
            verdict = replace(made(f"{entry_id} {key}", at), outcome=Outcome.named(outcome))
            yield verdict, (key, session_of(Entry({"id": entry_id})), "[]")
