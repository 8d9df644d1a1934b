"""Which sightings are one pattern: one cause in one skill, across all its runs."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.model import Relevance
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import ranking
from retrofit_watch.triage.lineage import Lineage, Trail
from retrofit_watch.triage.mends import Mend
from retrofit_watch.triage.model import Decision, Run, Sighting, Status
from retrofit_watch.triage.past import Past


@dataclass(frozen=True)
class Count:
    """The runs that reached a step, and those of them that failed it."""

    runs: int
    failing: int


@dataclass(eq=False)
class Pattern:
    id: str
    sightings: list[Sighting]
    status: Status = Status.NEW
    verdicts: list[Decision] = field(default_factory=list)  # oldest first
    mutes: list[Decision] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)  # the entries in which it is open
    is_watched: bool = True
    trail: Trail | None = None  # its line, if one is blamed
    mend: Mend | None = None  # the latest, unless that is spent
    before_mend: Count | None = None  # with no mend, all its runs
    since_mend: Count | None = None
    returns: list[Sighting] = field(default_factory=list)  # in runs that had the mend
    old_copies: list[Run] = field(default_factory=list)  # that failed since, for want of it
    notes: list[Decision] = field(default_factory=list)

    @property
    def skill(self) -> Skill:
        return self.sightings[0].skill

    @cached_property
    def originals(self) -> list[Sighting]:
        """Each record once, though forks have copied it."""
        records: dict[str, Sighting] = {}
        for sighting in sorted(self.sightings, key=lambda each: each.point.copied):
            records.setdefault(sighting.point.record, sighting)
        return list(records.values())

    @cached_property
    def sessions(self) -> list[list[Sighting]]:
        """Its sightings in each session. The best example comes first, and of those the newest."""
        sessions: dict[str, list[Sighting]] = {}
        for each in sorted(self.originals, key=lambda s: (ranking.merit(s.point), -s.point.at)):
            if each.session:
                sessions.setdefault(each.session, []).append(each)
        return list(sessions.values())

    @property
    def example(self) -> Sighting:
        """The best; of a pattern that came back, the latest time that it did."""
        if self.returns:
            return self.returns[-1]
        return self.sessions[0][0] if self.sessions else self.sightings[0]

    @property
    def relevance(self) -> Relevance:
        return self.example.point.relevance

    @property
    def wants_a_decision(self) -> bool:
        """It is open in a pending entry, or tied to the skill and news since any decision."""
        is_news = self.is_watched and self.status.is_news and self.relevance is Relevance.TIED
        return bool(self.pending) or is_news

    @cached_property
    def first_seen(self) -> float:
        return min(sighting.point.at for sighting in self.originals)

    @cached_property
    def last_seen(self) -> float:
        return max(sighting.point.at for sighting in self.originals)


def group(sightings: Iterable[Sighting], past: Past) -> list[Pattern]:
    """By the skill's line where one is blamed, and otherwise by the complaint."""
    groups: dict[tuple[str, str], list[Sighting]] = {}
    names: dict[Trail, tuple[str, str]] = {}
    lineages: dict[Skill, Lineage] = {}
    for sighting in sorted(sightings, key=lambda each: (each.point.at, each.session)):
        skill, point = sighting.skill, sighting.point
        key = skill.id, point.symptom
        if point.blame:
            if skill not in lineages:
                lineages[skill] = past.lineage(skill)
            trail = lineages[skill].trail_of(sighting)
            key = names.setdefault(trail, (skill.id, f"line {point.blame.text}"))
        groups.setdefault(key, []).append(sighting)
    _rejoin_outdated(groups)
    trails = {key: trail for trail, key in names.items()}
    return [
        Pattern(_digest(key), members, trail=trails.get(key)) for key, members in groups.items()
    ]


def _rejoin_outdated(groups: dict[tuple[str, str], list[Sighting]]) -> None:
    """A better rule may blame what an older one did not. The old card follows its complaint."""
    outdated = [key for key, members in groups.items() if all(each.is_outdated for each in members)]
    if not outdated:
        return
    current = {
        (key[0], each.point.symptom): key
        for key, members in groups.items()
        for each in members
        if not each.is_outdated
    }
    for key in outdated:
        alike = (current.get((key[0], each.point.symptom)) for each in groups[key])
        if heir := next(filter(None, alike), None):
            groups[heir][:0] = groups.pop(key)


def _digest(key: tuple[str, str]) -> str:
    return hashlib.sha256("\n".join(key).encode("utf-8", "replace")).hexdigest()[:12]
