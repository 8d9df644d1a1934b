"""Follows a session's files, and hands each one's events to an `Observer`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from retrofit_watch.evidence import relevance, symptoms
from retrofit_watch.evidence.loads import Loads
from retrofit_watch.evidence.model import Load, Point, Relevance
from retrofit_watch.evidence.notebook import Notebook
from retrofit_watch.evidence.observer import Observer
from retrofit_watch.evidence.playbook import Playbook
from retrofit_watch.signals.walk import Walk
from retrofit_watch.text.masking import safe_line
from retrofit_watch.transcript.events import Event


class Gatherer:
    def __init__(self, walk: Walk, unowned: bool, nearby_calls: bool, is_local: bool) -> None:
        self._walk = walk
        self._unowned = unowned  # whether friction with no skill is wanted too
        self._nearby_calls = nearby_calls
        self._loads = Loads(is_local)
        self.branch = ""

    @property
    def loads(self) -> list[Load]:
        return self._loads.runs()

    def run(self, also: Callable[[Event, str | None], object]) -> Iterator[Point]:
        """`also` sees each event, with its signal."""
        walk, observers, path = self._walk, list[Observer](), None
        for event, signal in walk:
            if walk.reader.path != path:
                path = walk.reader.path
                inherited = [each.notebook.playbook.copy(walk.inherited) for each in observers]
                playbook = next(filter(None, inherited), Playbook())
                observers.append(
                    Observer(Notebook(walk, playbook, self._loads, self._nearby_calls))
                )
            also(event, signal)
            observers[-1].see(event, signal)
            if signal and not self.branch and (self._unowned or walk.tracker.current):
                self.branch = safe_line(event.branch)
        for observer in observers:
            for point in observer.conclude():
                point.reason = relevance.in_hindsight(point)
                if point.relevance is not Relevance.TIED:
                    point.blame, point.spot, point.owner = None, None, point.source
                    point.load = point.load and self._loads.at_the_time_of(point)
                if self._is_wanted(point):
                    point.symptom = symptoms.of(point)
                    yield point

    def _is_wanted(self, point: Point) -> bool:
        if point.kind.is_hint:
            return bool(point.owner) and point.relevance is not Relevance.FAR
        return self._unowned or bool(point.owner)
