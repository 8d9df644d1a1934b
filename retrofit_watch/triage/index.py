"""Reads sessions into the store: only those that changed, and never losing what was kept."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from retrofit_watch.evidence import RULES, keeping
from retrofit_watch.evidence.model import Evidence, Load, Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills.identity import Identifier, Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.transcript import files
from retrofit_watch.triage.model import Reading, Run, Sighting
from retrofit_watch.triage.store import sessions, skills
from retrofit_watch.triage.store.database import Database, StoreFault


@dataclass(frozen=True)
class Target:
    """A session to read, and the skills to read it for."""

    session: str
    transcript: str
    stamps: files.Stamps
    watches: list[Watch]
    data_dirs: list[str]

    @classmethod
    def of(cls, entries: list[Entry], transcript: str, kept: Reading | None) -> Target:
        """With what was asked of it before: another data directory may have queued it too."""
        watches = [*(kept.watches if kept else ()), *(w for e in entries for w in e.watches)]
        data_dirs = {*(kept.data_dirs if kept else ()), *(entry.data_dir for entry in entries)}
        unique = list({watch.key: watch for watch in watches}.values())
        stamps = files.stamps(transcript)
        return cls(session_of(entries[0]), transcript, stamps, unique, sorted(data_dirs - {""}))

    def is_met_by(self, kept: Reading | None) -> bool:
        return (
            kept is not None
            and kept.rules >= RULES
            and not kept.unreadable
            and (kept.transcript, kept.stamps) == (self.transcript, self.stamps)
            and (len(kept.watches), kept.data_dirs) == (len(self.watches), self.data_dirs)
        )


def session_of(entry: Entry) -> str:
    return entry.session or entry.id


class Index:
    def __init__(self, db: Database, on_read: Callable[[list[Sighting]], object]) -> None:
        """`on_read` sees the sightings in full, in the transaction that stores them."""
        self._db, self._on_read = db, on_read
        self._identifier = Identifier()
        self._skills: dict[Source, Skill] = {}

    def skill_of(self, source: Source) -> Skill:
        """What was learned while its folder was there outranks a guess made afterwards."""
        if source not in self._skills:
            skill = self._identifier.identify(source)
            if skill.is_known_by_path or not os.path.exists(source.ref):
                skill = skills.known_as(self._db, source) or skill
            self._skills[source] = skill
        return self._skills[source]

    def keep(self, target: Target, evidence: Evidence) -> tuple[Reading, Reading]:
        """Store what was read. Returns it as stored, and with the words that are not."""
        for load in evidence.loads:
            self.skill_of(load.source)  # it may ask git, so before the store is locked
        with self._db.writing():
            versions = {load: self._version_of(load, target) for load in evidence.loads}
            full = self._reading(target, evidence, versions)
            self._on_read(full.sightings)
            if kept := sessions.find(self._db, target.session):
                _add_what_is_lost(full, kept)
            bare = [
                replace(each, point=keeping.without_prose(each.point)) for each in full.sightings
            ]
            lacks_words = any(a.point != b.point for a, b in zip(bare, full.sightings))
            stored = replace(full, sightings=bare, lacks_words=lacks_words)
            sessions.save(self._db, stored)
        return stored, replace(full, revision=stored.revision)

    def unkept(self, target: Target, evidence: Evidence, kept: Reading | None) -> Reading:
        """The same for this process alone, when the store cannot be written."""
        reading = self._reading(target, evidence, dict.fromkeys(evidence.loads))
        if kept:
            _add_what_is_lost(reading, kept)
        return replace(reading, revision=kept.revision if kept else 0)

    def redo(self, kept: Reading) -> Reading:
        """Bring cards up to today's rules without their transcript."""
        # With no time of writing, the transcript is read again if it is ever found.
        stamps = {name: (size, 0) for name, (size, _) in kept.stamps.items()}
        redone = replace(
            kept, rules=RULES, stamps=stamps, sightings=list(map(_redone, kept.sightings))
        )
        with suppress(StoreFault), self._db.writing():
            stored = sessions.find(self._db, kept.session)
            if stored and stored.revision == kept.revision:
                sessions.save(self._db, redone)
        return redone

    def thin(self, reading: Reading) -> None:
        """Drop the stored cards that this copy lacks."""
        records = {each.point.record for each in reading.sightings}
        with suppress(StoreFault), self._db.writing():
            stored = sessions.find(self._db, reading.session)
            if stored and stored.revision == reading.revision:
                stored.sightings = [e for e in stored.sightings if e.point.record in records]
                sessions.save(self._db, stored)

    def _version_of(self, load: Load, target: Target) -> int | None:
        skill = self.skill_of(load.source)
        skills.remember(self._db, load.source, skill)
        at = load.at or files.last_written(target.stamps)
        return skills.version_of(self._db, skill, load.text.wording, at) if load.text else None

    def _reading(
        self, target: Target, evidence: Evidence, versions: dict[Load, int | None]
    ) -> Reading:
        session, written = target.session, files.last_written(target.stamps)
        folders = {load.source: real_folder(load.source) for load in evidence.loads}
        runs: dict[tuple[Skill, int | None], Run] = {}
        for load in evidence.loads:
            if not load.copied or any(p.load is load and not p.copied for p in evidence.cards):
                key = self.skill_of(load.source), versions[load]
                runs.setdefault(key, Run(session, *key, load.at or written))
        sightings = [
            Sighting(
                session,
                self.skill_of(point.owner),
                versions[point.load],
                folders[point.owner],
                placed(point, session, target.transcript, written),
            )
            for point in evidence.cards
            if point.load
        ]
        return Reading(
            *(session, target.transcript, target.stamps, RULES, target.watches, target.data_dirs),
            *(evidence.branch, evidence.job, evidence.skipped_lines, evidence.unreadable),
            runs=list(runs.values()),
            sightings=sightings,
        )


def real_folder(source: Source) -> str:
    return (paths.real(source.ref) or "") if source.kind == "skill" else ""


def placed(point: Point, session: str, transcript: str, written: float) -> Point:
    """A record with no id goes by its place, and one with no time by its file's."""
    place = f"{session}/{files.name_of(point.file, transcript)}:{point.line}"
    return replace(point, record=point.record or place, at=point.at or written)


def _add_what_is_lost(fresh: Reading, kept: Reading) -> None:
    """A poorer reading never replaces a richer one: a file may be gone, cut or unreadable."""
    found = {sighting.point.record for sighting in fresh.sightings}
    sizes = {name: size for name, (size, _) in fresh.stamps.items()}
    is_poorer = (
        bool(fresh.unreadable)
        or fresh.skipped_lines > kept.skipped_lines
        or any(sizes.get(name, -1) < size for name, (size, _) in kept.stamps.items())
    )
    for sighting in kept.sightings:
        if (is_poorer or sighting.is_orphan) and sighting.point.record not in found:
            lost = _redone(sighting) if kept.rules < RULES else sighting
            fresh.sightings.append(replace(lost, is_orphan=True))
    if len(fresh.sightings) > len(found):
        known = {(run.skill, run.version) for run in fresh.runs}
        fresh.runs += [run for run in kept.runs if (run.skill, run.version) not in known]


def _redone(sighting: Sighting) -> Sighting:
    return replace(sighting, point=keeping.redone(sighting.point), is_outdated=True)
