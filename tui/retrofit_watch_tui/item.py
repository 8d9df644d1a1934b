"""A queue entry, and what has been learned about it so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch.evidence.cards import Promise, merit, promise_of
from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch_tui.decisions import Decisions


@dataclass(frozen=True)
class Findings:
    evidence: Evidence | None
    gone: bool = False  # the transcript is, though evidence may have been kept
    trouble: str = ""  # why a transcript that is there could not be read
    abridged: bool = False  # reading the transcript would tell more
    expires: float | None = None
    came_back: frozenset[str] = frozenset()  # patterns


class Item:
    """Its texts are safe to show: a queue line is as foreign as a transcript."""

    findings: Findings | None = None
    open_points: Sequence[Point] = ()  # neither noise, nor muted, nor decided
    promise = Promise.REAL  # until we know better

    def __init__(self, entry: Entry) -> None:
        self.entry = entry

    def assess(self, decisions: Decisions) -> None:
        """Work out what is still open, after new findings or a new decision."""
        if self.findings is None:
            return
        decided = decisions.decided.get(self.entry.id, {})
        self.open_points = [
            point
            for point in self.points
            if not (point.noise or point.pattern in decisions.muted or point.pattern in decided)
        ]
        if self.open_points:
            self.promise = min(map(self.promise_of, self.open_points))
        elif self.is_partly_unread:
            self.promise = Promise.REAL  # what could not be read is not known to be noise
        else:
            self.promise = Promise.NOISE if self.points else Promise.NOTHING

    def promise_of(self, point: Point) -> Promise:
        came_back = self.findings and point.pattern in self.findings.came_back
        return Promise.CAME_BACK if came_back else promise_of(point)

    def rank_of(self, point: Point) -> tuple[int, ...]:
        """Sorts the likeliest lesson first."""
        return self.promise_of(point), *merit(point)

    @property
    def evidence(self) -> Evidence | None:
        return self.findings.evidence if self.findings else None

    @property
    def points(self) -> list[Point]:
        return self.evidence.points if self.evidence else []

    @property
    def is_partly_unread(self) -> bool:
        if self.evidence:
            return bool(
                self.evidence.unreadable or (self.evidence.skipped_lines and not self.points)
            )
        return bool(self.findings and self.findings.trouble)

    @cached_property
    def skills(self) -> str:
        return safe_line(", ".join(skill.watch.label for skill in self.entry.skills)) or "no skill"

    @cached_property
    def step(self) -> str:
        return safe_line(self.entry.step)

    @cached_property
    def repo(self) -> str:
        return safe_line(paths.checkout_name(self.entry.repo or self.entry.cwd))

    @cached_property
    def friction(self) -> int:
        return sum(skill.friction for skill in self.entry.skills)
