"""Gives each request of a session, and each stretch of its time, to the run that it was for."""

from __future__ import annotations

from collections import defaultdict

from retrofit_watch.runs.cost import Cost, Tokens
from retrofit_watch.runs.session import Run
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import AssistantEvent, Event, ToolCall

# No record says that a call waited for permission, but none can work for longer than this.
FILE_TOOL_SECONDS, OTHER_TOOL_SECONDS = 60, 3600


class CostMeter:
    def __init__(self) -> None:
        self._requests: dict[str, tuple[Run | None, tuple[int, ...]]] = {}
        self._stretches: list[tuple[float, float, Run]] = []

    def note_request(self, event: AssistantEvent, run: Run | None) -> None:
        """Take in one record of a request. Its first record decides the run, its last the count."""
        if event.has_usage:
            key = event.message_id or event.uuid
            run, _ = self._requests.get(key, (run, ()))
            self._requests[key] = run, event.usage if run else ()

    def stretch(self, run: Run, start: str, end: str) -> None:
        if 0 < (begun := times.seconds(start)) <= (ended := times.seconds(end)):
            self._stretches.append((begun, ended, run))

    def costs(self) -> dict[Run, Cost]:
        counted: dict[Run, list[tuple[int, ...]]] = defaultdict(list)
        for run, usage in self._requests.values():
            if run and any(usage):
                counted[run].append(usage)
        tokens = {run: Tokens(*map(sum, zip(*usages))) for run, usages in counted.items()}
        seconds = _covered(self._stretches)
        return {run: Cost(tokens.get(run), seconds.get(run)) for run in {*tokens, *seconds}}


class WorkClock:
    """Of one file. It runs while the agent works, and stands while it waits for the user."""

    def __init__(self, meter: CostMeter) -> None:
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

    def is_too_late_for(self, call: ToolCall, result: Event) -> bool:
        """Tell whether the call must have waited for the user. A subagent has its own clock."""
        if result.timestamp[:15] == self._now[:15] and not call.file:  # the same ten minutes
            return False
        limit = FILE_TOOL_SECONDS if call.file else OTHER_TOOL_SECONDS
        return times.seconds(result.timestamp) - times.seconds(self._now) > limit

    def work_for(self, run: Run | None) -> None:
        if run is not self._run:
            self._close()
            self._run, self._start = run, self._now

    def _close(self) -> None:
        if self._run:
            self._meter.stretch(self._run, self._start, self._now)


def _covered(stretches: list[tuple[float, float, Run]]) -> dict[Run, float]:
    """Subagents work side by side, each maybe with a load of its own. A second counts once."""
    seconds: dict[Run, float] = defaultdict(float)
    reached: dict[object, float] = defaultdict(float)
    for start, end, run in sorted(stretches, key=lambda each: each[0]):
        seconds[run] += max(0, end - max(start, reached[run.source]))
        reached[run.source] = max(reached[run.source], end)
    return {run: round(each, 3) for run, each in seconds.items()}
