"""Keeps what was read of a session in the store, never losing what was kept before."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Optional

from retrofit_watch.evidence import RULES, keeping
from retrofit_watch.evidence.model import Load, Point, Trace
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import files as skill_files
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.text.masking import mask
from retrofit_watch.transcript import files
from retrofit_watch.triage import ranking
from retrofit_watch.triage.catalog import Catalog
from retrofit_watch.triage.model import Passage, Reading, Run, Sighting
from retrofit_watch.triage.store import sessions
from retrofit_watch.triage.store.database import Database, StoreFault
from retrofit_watch.triage.survey import Survey, Target
from retrofit_watch.triage.versioning import Versions

MAX_CARDS = 300  # of one session
MAX_CARDS_OF_AN_ENTRY = 5000

# A text's stored version, and where its lines are there if they are anywhere else.
Place = tuple[int, Optional[dict[int, int]]]
Places = dict[Trace, Place]


def session_of(entry: Entry) -> str:
    return entry.session or entry.id


def is_current(kept: Reading | None, target: Target, watches: Mapping[str, Watch]) -> bool:
    """Whether reading it again would give nothing new. `watches` are today's, by skill."""
    return (
        kept is not None
        and kept.rules >= RULES
        and not (kept.unreadable or kept.is_provisional)
        and (kept.transcript, kept.stamps) == (target.transcript, target.stamps)
        and (len(kept.watches), kept.data_dirs) == (len(target.watches), target.data_dirs)
        and all(run.source in kept.watched for run in kept.runs if run.skill.id in watches)
    )


class Index:
    def __init__(
        self, db: Database, catalog: Catalog, on_read: Callable[[list[Sighting]], object]
    ) -> None:
        """`on_read` sees the sightings in full, in the transaction that stores them."""
        self._db, self._on_read = db, on_read
        self.catalog, self.versions = catalog, Versions(db)

    def keep(self, target: Target, survey: Survey) -> tuple[Reading, Reading]:
        """Store what was read. Returns it as stored, and with the cards and words that are not."""
        skills = self._skills_of(survey)  # it may ask git, so before the store is locked
        try:
            with self._db.writing():
                full = reading_of(target, survey, skills, self.places(target, survey, skills))
                self._on_read(full.sightings)
                if (kept := sessions.find(self._db, target.session)) and not kept.origin:
                    _add_what_is_lost(full, kept)
                stored = self.save(full)
        except BaseException:
            self.versions.forget()
            raise
        return stored, replace(full, revision=stored.revision)

    def save(self, full: Reading) -> Reading:
        """Only the watched skills' cards, the best of them if there are many, and no prose."""
        watched = set(full.watched)
        cards = [
            e
            for e in full.sightings
            if e.is_orphan or not watched.isdisjoint((e.point.owner, e.point.source))
        ]
        limit = MAX_CARDS_OF_AN_ENTRY if full.watches else MAX_CARDS
        if len(cards) > limit:
            best = set(sorted(cards, key=lambda each: ranking.merit(each.point))[:limit])
            cards = [each for each in cards if each in best]
        bare = [replace(each, point=keeping.without_prose(each.point)) for each in cards]
        lacks_words = any(a.point != b.point for a, b in zip(bare, cards))
        job = full.job if cards or full.watches else replace(full.job, name="")
        stored = replace(full, sightings=bare, lacks_words=lacks_words, job=job)
        sessions.save(self._db, stored)
        return stored

    def unkept(self, target: Target, survey: Survey, kept: Reading | None) -> Reading:
        """The same for this process alone, when the store cannot be written."""
        reading = reading_of(target, survey, self._skills_of(survey), {})
        if kept:
            _add_what_is_lost(reading, kept)
        return replace(reading, revision=kept.revision if kept else 0)

    def redo(self, kept: Reading) -> Reading:
        """Bring cards up to today's rules without their transcript."""
        redone = replace(
            kept,
            rules=RULES,
            is_provisional=True,
            sightings=list(map(_redone, kept.sightings)),
            job=replace(kept.job, name=mask(kept.job.name)),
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

    def places(self, target: Target, survey: Survey, skills: Mapping[Source, Skill]) -> Places:
        """Store the skills and their texts."""
        for source, skill in skills.items():
            self.catalog.remember(source, skill)
        written = files.last_written(target.stamps)
        return {
            trace: self.versions.place(skills[load.source].id, trace, load.at or written)
            for load in survey.evidence.loads
            for trace in load.traces
        }

    def _skills_of(self, survey: Survey) -> dict[Source, Skill]:
        return {load.source: self.catalog.skill_of(load.source) for load in survey.evidence.loads}


def reading_of(
    target: Target, survey: Survey, skills: Mapping[Source, Skill], places: Places
) -> Reading:
    session, written, evidence = (
        target.session,
        files.last_written(target.stamps),
        survey.evidence,
    )
    folders = {source: real_folder(source) for source in skills}
    runs = [
        Run(
            *(session, skills[load.source], load.source, _version(load, places)),
            *(load.at or written, load.record, load in survey.failing),
            tuple(passage_of(places[t], t.reached, t.failed) for t in load.traces if t in places),
        )
        for load in evidence.loads
        if not load.copied or load in survey.failing
    ]
    sightings = [
        Sighting(
            *(session, skills[point.load.source], _version(point.load, places)),
            *(folders[point.load.source], placed(point, session, target.transcript, written)),
            spot=point.spot and spot_of(places.get(point.spot[0], (0, {})), point.spot[1]),
        )
        for point in evidence.cards
        if point.load and point.load.source in skills
    ]
    return Reading(
        *(session, target.transcript, target.stamps, RULES, target.watches, target.data_dirs),
        *(evidence.branch, evidence.job, evidence.skipped_lines, evidence.unreadable),
        cwd=evidence.cwd,
        watched=survey.watched,
        tallies=survey.tallies,
        taught=survey.taught,
        runs=_merged(runs),
        sightings=sightings,
    )


def real_folder(source: Source) -> str:
    if source.kind != "skill":
        return ""
    return (paths.real(source.ref) or "") if os.path.isabs(source.ref) else source.ref


def placed(point: Point, session: str, transcript: str, written: float) -> Point:
    """A record with no id goes by its place, and one with no time by its file's."""
    if point.record and point.at:
        return point
    place = f"{session}/{files.name_of(point.file, transcript)}:{point.line}"
    return replace(point, record=point.record or place, at=point.at or written)


def _version(load: Load, places: Places) -> int | None:
    main = (each for each in load.traces if each.file == skill_files.MAIN and each.is_whole)
    return next((places[each][0] for each in main if each in places), None)


def spot_of(place: Place, line: int) -> tuple[int, int] | None:
    version, moved = place
    index = line if moved is None else moved.get(line)
    return None if index is None else (version, index)


def passage_of(place: Place, *lines: Iterable[int]) -> Passage:
    """From the lines reached, and those failed."""
    version, moved = place
    reached, failed = (
        tuple(sorted(each if moved is None else (moved[n] for n in each if n in moved)))
        for each in lines
    )
    return Passage(version, reached, failed)


def _merged(runs: list[Run]) -> list[Run]:
    """One for each version, however often the session or its subagents loaded it."""
    merged: dict[object, Run] = {}
    for run in sorted(runs, key=lambda each: each.at):
        first = merged.setdefault((run.skill, run.source, run.version), run)
        if first is not run:
            merged[run.skill, run.source, run.version] = first._replace(
                is_failing=first.is_failing or run.is_failing,
                passages=tuple(dict.fromkeys(first.passages + run.passages)),
            )
    return list(merged.values())


def _add_what_is_lost(fresh: Reading, kept: Reading) -> None:
    """A poorer reading never replaces a richer one: a file may be gone, cut or unreadable."""
    found = {sighting.point.record for sighting in fresh.sightings}
    before, now = ({name: size for name, (size, _) in e.stamps.items()} for e in (kept, fresh))
    is_poorer = (
        bool(fresh.unreadable)
        or (fresh.skipped_lines > kept.skipped_lines and now == before)
        or any(now.get(name, -1) < size for name, size in before.items())
    )
    for sighting in kept.sightings:
        if (is_poorer or sighting.is_orphan) and sighting.point.record not in found:
            lost = _redone(sighting) if kept.rules < RULES else sighting
            fresh.sightings.append(replace(lost, is_orphan=True))
    if is_poorer or kept.has_lost_records:
        fresh.runs, fresh.has_lost_records = _merged(kept.runs + fresh.runs), True


def _redone(sighting: Sighting) -> Sighting:
    return replace(sighting, point=keeping.redone(sighting.point), is_outdated=True)
