"""Gives each request of a session, and each stretch of its time, to the run that it was for."""

from __future__ import annotations

from collections import defaultdict

from retrofit_watch.runs.cost import Cost, Tokens
from retrofit_watch.runs.session import Run
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import AssistantEvent


class Meter:
    def __init__(self) -> None:
        self._requests: dict[str, tuple[Run | None, tuple[int, ...]]] = {}
        self._stretches: dict[Run, list[tuple[float, float]]] = defaultdict(list)

    def request(self, event: AssistantEvent, run: Run | None) -> None:
        """Each record of a request repeats its usage. The first has the run, the last the count."""
        if usage := event.usage:
            key = event.message_id or event.uuid
            self._requests[key] = self._requests.get(key, (run,))[0], usage

    def stretch(self, run: Run, start: str, end: str) -> None:
        if 0 < (begun := times.seconds(start)) <= (ended := times.seconds(end)):
            self._stretches[run].append((begun, ended))

    def costs(self) -> dict[Run, Cost]:
        counted: dict[Run, list[tuple[int, ...]]] = defaultdict(list)
        for run, usage in self._requests.values():
            if run and any(usage):
                counted[run].append(usage)
        return {
            run: Cost(
                Tokens(*map(sum, zip(*counted[run]))) if run in counted else None,
                _covered(self._stretches[run]) if run in self._stretches else None,
            )
            for run in {*counted, *self._stretches}
        }


class Clock:
    """Of one file. It runs while the agent works, and stands while it waits for the user."""

    def __init__(self, meter: Meter) -> None:
        self.waited = 0.0
        self._meter = meter
        self._run: Run | None = None
        self._start = self._now = ""  # timestamps, which sort as text

    def tick(self, timestamp: str, ends_a_wait: bool) -> None:
        if timestamp > self._now:
            if ends_a_wait and self._now:
                self._close()
                self.waited += max(0, times.seconds(timestamp) - times.seconds(self._now))
            if ends_a_wait or not self._now:
                self._start = timestamp
            self._now = timestamp

    def follow(self, run: Run | None) -> None:
        if run is not self._run:
            self._close()
            self._run, self._start = run, self._now

    def _close(self) -> None:
        if self._run:
            self._meter.stretch(self._run, self._start, self._now)


def _covered(stretches: list[tuple[float, float]]) -> float:
    """Subagents work side by side, and while their parent waits for them."""
    seconds = reached = 0.0
    for start, end in sorted(stretches):
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return round(seconds, 3)
