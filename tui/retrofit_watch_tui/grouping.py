"""Friction grouped across entries: one pattern for each cause."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.cards import Promise
from retrofit_watch.evidence.model import Point
from retrofit_watch_tui.decisions import Decisions
from retrofit_watch_tui.item import Item

Sighting = tuple[Item, Point]


@dataclass
class Pattern:
    key: str
    found: list[Sighting] = field(default_factory=list)

    @cached_property
    def items(self) -> list[Item]:
        """Every entry that has it, even as a fork's copy."""
        return list(dict.fromkeys(item for item, _ in self.found))

    @cached_property
    def sessions(self) -> list[list[Sighting]]:
        """Its sightings in each session, each record once. The best example comes first."""
        originals: dict[object, Sighting] = {}
        for item, point in sorted(self.found, key=lambda s: (s[1].copied, s[0].entry.ts)):
            originals.setdefault(point.identity or (point.file, point.line), (item, point))
        sessions: dict[str, list[Sighting]] = {}
        for item, point in sorted(originals.values(), key=_worth):
            sessions.setdefault(item.entry.session, []).append((item, point))
        return list(sessions.values())

    @cached_property
    def seen(self) -> tuple[int, int]:
        """First and last."""
        times = [session[0][0].entry.ts for session in self.sessions]
        return min(times), max(times)

    @property
    def example(self) -> Point:
        return self.sessions[0][0][1]

    @property
    def promise(self) -> Promise:
        item, point = self.sessions[0][0]
        return item.promise_of(point)


def group(items: Iterable[Item], decisions: Decisions) -> dict[str, Pattern]:
    """The patterns that are still open, and the muted ones."""
    patterns: dict[str, Pattern] = {}
    for item in items:
        muted = [p for p in item.points if p.pattern in decisions.muted] if decisions.muted else []
        for point in (*item.open_points, *muted):
            if point.pattern not in patterns:
                patterns[point.pattern] = Pattern(point.pattern)
            patterns[point.pattern].found.append((item, point))
    return patterns


def _worth(sighting: Sighting) -> tuple[int, ...]:
    item, point = sighting
    return *item.rank_of(point), -item.entry.ts
