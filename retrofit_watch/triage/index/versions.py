"""Which stored version each text of a reading is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from retrofit_watch.runs.card import Blame, Card
from retrofit_watch.runs.session import LineCoverage, Run, Session, Version, merged
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store.store import Store


class _StoredVersion(NamedTuple):
    version: str
    moved: dict[int, int] | None = None  # where the text's lines are there, if anywhere else

    def of(self, lines: Iterable[int]) -> frozenset[int]:
        moved = self.moved
        return frozenset(lines if moved is None else (moved[n] for n in lines if n in moved))


def placed(store: Store, reading: SessionReading) -> Session:
    """Its session, naming stored versions only. Those that are new are added."""
    places: dict[tuple[Skill, str], _StoredVersion] = {}

    def place(skill: Skill, version: str) -> _StoredVersion:
        if (skill, version) not in places:
            given = reading.versions.get(version)
            places[skill, version] = _place(store, skill, given) if given else _StoredVersion("")
        return places[skill, version]

    def passage(skill: Skill, given: LineCoverage) -> LineCoverage:
        found = place(skill, given.version)
        return LineCoverage(
            found.version, *map(found.of, (given.reached, given.failed, given.unproven))
        )

    def run(given: Run) -> Run:
        passages = tuple(passage(given.skill, each) for each in given.passages)
        return replace(given, version=place(given.skill, given.version).version, passages=passages)

    def blame(skill: Skill, given: Blame) -> Blame:
        found = place(skill, given.version)
        lines = found.of([given.index])
        index = min(lines, default=given.index)
        version = found.version if lines else ""
        return replace(given, file=_file_in(skill, given.file), version=version, index=index)

    def card(given: Card) -> Card:
        blamed = given.blame and blame(given.skill, given.blame)
        return replace(given, version=place(given.skill, given.version).version, blame=blamed)

    session = reading.session
    cards, requests = (tuple(map(card, each)) for each in (session.cards, session.requests))
    return replace(session, runs=merged(map(run, session.runs)), cards=cards, requests=requests)


def _place(store: Store, skill: Skill, given: Version) -> _StoredVersion:
    """Two loads of one version differ by what the client substituted in each."""
    new = Version.of(skill.id, _file_in(skill, given.file), given.wording, given.is_whole)
    if new.id not in store.versions:
        for known in reversed(store.versions.values()):
            if (known.skill, known.file, known.is_whole) == (new.skill, new.file, new.is_whole):
                lines = new.wording.align_lines(known.wording)
                if lines is not None:
                    return _StoredVersion(known.id, lines)
        store.versions.put(new.id, new)
    return _StoredVersion(new.id)


def _file_in(skill: Skill, name: str) -> str:
    """Rename a command's or an agent's file, which can be called otherwise in another checkout."""
    return skill.entry if skill.is_one_file else name
