"""Which sightings are one pattern: one cause in one skill, across all its runs."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.model import Blame, Relevance
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.versions import Wording
from retrofit_watch.triage import ranking
from retrofit_watch.triage.model import Decision, Sighting, Status


@dataclass(frozen=True)
class SinceMend:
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
    since_mend: SinceMend | None = None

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
        return self.sessions[0][0] if self.sessions else self.sightings[0]

    @property
    def relevance(self) -> Relevance:
        return self.example.point.relevance

    @property
    def wants_a_decision(self) -> bool:
        """It is open in a pending entry, or tied to the skill and news since any decision."""
        is_news = self.status in (Status.NEW, Status.SEEN_AGAIN, Status.CAME_BACK)
        return bool(self.pending) or (is_news and self.relevance is Relevance.TIED)

    @cached_property
    def first_seen(self) -> float:
        return min(sighting.point.at for sighting in self.originals)

    @cached_property
    def last_seen(self) -> float:
        return max(sighting.point.at for sighting in self.originals)


def group(sightings: Iterable[Sighting]) -> list[Pattern]:
    """By the skill's line where one is blamed, and otherwise by the complaint."""
    lines = _Lines()
    groups: dict[tuple[str, str], list[Sighting]] = {}
    for sighting in sorted(sightings, key=lambda each: each.point.at):
        skill, point = sighting.skill.id, sighting.point
        cause = lines.name(skill, point.blame) if point.blame else point.symptom
        groups.setdefault((skill, cause), []).append(sighting)
    _rejoin_outdated(groups)
    return [Pattern(_digest(key), members) for key, members in groups.items()]


class _Lines:
    """Gives one name to a line, whatever arguments it was loaded with."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, str], str] = {}
        self._seen: dict[str, list[Wording]] = {}

    def name(self, skill: str, blame: Blame) -> str:
        if (skill, blame.text) not in self._names:
            wording, seen = blame.wording, self._seen.setdefault(skill, [])
            first = next(filter(wording.matches, seen), wording)
            if first is wording:
                seen.append(wording)
            self._names[skill, blame.text] = f"line {first.text}"
        return self._names[skill, blame.text]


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
