"""Puts cleaned parcels in the store, each run with the skill that it is on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from retrofit_watch.evidence.model import Trace
from retrofit_watch.skills import files, loaded, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import paths
from retrofit_watch.triage.index import Index, passage_of, spot_of
from retrofit_watch.triage.model import Reading
from retrofit_watch.triage.store import sessions
from retrofit_watch.triage.store.database import Database
from retrofit_watch.triage.transfer.cleaning import source_for
from retrofit_watch.triage.transfer.parcel import Parcel


def admit(parcels: list[Parcel], db: Database, index: Index) -> list[Reading]:
    """All of them or none. Returns the sessions that were news."""
    db.require_file()
    joiner, added = _Joiner(index), []
    joined = [joiner.skills_of(each) for each in parcels]  # it may ask git, so before the lock
    try:
        with db.writing(durable=True):
            for source, skill in joiner.found_here.items():
                index.catalog.remember(source, skill)
            for parcel, skills in zip(parcels, joined):
                for reading in parcel.readings:
                    if _is_news(reading, sessions.find(db, reading.session)):
                        added.append(index.save(_placed(reading, parcel.texts, skills, index)))
    except BaseException:
        index.versions.forget()
        raise
    return added


def _is_news(reading: Reading, kept: Reading | None) -> bool:
    """A session of this machine stays as it was read here. An imported one may have gone on."""
    if kept is None:
        return bool(reading.runs)
    return bool(kept.origin) and reading.written > kept.written and _size(reading) > _size(kept)


def _size(reading: Reading) -> int:
    return len(reading.runs) + len(reading.sightings)


def _placed(
    reading: Reading, texts: Mapping[int, Trace], skills: Mapping[Skill, Skill], index: Index
) -> Reading:
    def place(skill: Skill, version: int, at: float) -> tuple[int, dict[int, int] | None]:
        return index.versions.place(skills[skill].id, texts[version], at)

    for skill in {*(run.skill for run in reading.runs), *(e.skill for e in reading.sightings)}:
        index.catalog.remember(source_for(skills[skill]), skills[skill])
    runs = [
        run._replace(
            skill=skills[run.skill],
            source=source_for(skills[run.skill]),
            version=None if run.version is None else place(run.skill, run.version, run.at)[0],
            passages=tuple(
                passage_of(place(run.skill, v, run.at), *lines) for v, *lines in run.passages
            ),
        )
        for run in reading.runs
    ]
    cards = []
    for each in reading.sightings:
        source, at = source_for(skills[each.skill]), each.point.at
        cards.append(
            replace(
                each,
                skill=skills[each.skill],
                version=None if each.version is None else place(each.skill, each.version, at)[0],
                folder=source.ref if source.kind == "skill" else "",
                point=replace(each.point, owner=source, source=source),
                spot=each.spot and spot_of(place(each.skill, each.spot[0], at), each.spot[1]),
            )
        )
    # With no transcript to read on demand, the cards of unwatched skills are kept too.
    watched = sorted({*(run.source for run in runs), *(each.point.owner for each in cards)})
    return replace(reading, runs=runs, sightings=cards, watched=list(map(str, watched)))


class _Joiner:
    """An export names a skill's repo or marketplace. A bare transcript has only a path."""

    def __init__(self, index: Index) -> None:
        self.found_here: dict[Source, Skill] = {}
        self._index = index

    def skills_of(self, parcel: Parcel) -> dict[Skill, Skill]:
        texts: dict[Skill, list[Wording]] = {}
        for reading in parcel.readings:
            for each in reading.sightings:
                texts.setdefault(each.skill, [])
            for run in reading.runs:
                text = [] if run.version is None else [parcel.texts[run.version].wording]
                texts.setdefault(run.skill, []).extend(text)
        return {skill: self._ours(skill, list(dict.fromkeys(ran))) for skill, ran in texts.items()}

    def _ours(self, skill: Skill, ran: list[Wording]) -> Skill:
        """A namesake is the same skill if it has the same text, or its project the same name."""
        catalog = self._index.catalog
        here = {source: catalog.skill_of(source) for source in self._folders(skill.name)}
        namesakes = {each for each in (*catalog.skills, *here.values()) if each.name == skill.name}
        found = [each for each in namesakes if each == skill]
        if not found and skill.is_known_by_path:
            by_text = [each for each in namesakes if self._has_text(each, here, ran)]
            by_home = [
                e for e in namesakes if paths.base_name(e.home).lower() == skill.home.lower()
            ]
            both = [each for each in by_text if each in by_home]
            found = next((each for each in (both, by_home, by_text) if len(each) == 1), [])
        self.found_here.update({source: each for source, each in here.items() if each in found})
        return found[0] if found else skill

    def _folders(self, name: str) -> Iterator[Source]:
        """Where the client would find that name here, though it may never have run here."""
        roots = ("", *self._index.catalog.repos())
        for folder in dict.fromkeys(f for root in roots for f in location.candidates(name, root)):
            if os.path.isfile(files.main_file(folder)):
                yield Source(f"skill:{folder}")

    def _has_text(self, skill: Skill, here: Mapping[Source, Skill], ran: list[Wording]) -> bool:
        known = [each.wording for each in self._index.versions.of(skill.id)]
        bodies = (
            files.body_of(files.main_file(s.ref)) for s, each in here.items() if each == skill
        )
        known += (Wording(loaded.masked(each)) for each in bodies)
        return any(each.matches(other) for each in ran for other in known)
