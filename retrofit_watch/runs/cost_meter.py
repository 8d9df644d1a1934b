"""Charges each request of a session, and each stretch of its time, to the run that it was for."""

from __future__ import annotations

from collections import defaultdict

from retrofit_watch.runs.cost import Cost, Tokens
from retrofit_watch.runs.session import Run
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import AssistantEvent, Event, ToolCall

# No record says that a call waited for permission, but no call can work for longer than this.
FILE_TOOL_SECONDS = 60
OTHER_TOOL_SECONDS = 3600


class CostMeter:
    """A collector of a session's requests and working time, which adds them up by run."""

    def __init__(self) -> None:
        # Each request's run and token counts, by the id of its message.
        self._requests: dict[str, tuple[Run | None, tuple[int, ...]]] = {}
        self._stretches: list[tuple[float, float, Run]] = []  # each has a start, an end and a run

    def note_request(self, event: AssistantEvent, run: Run | None) -> None:
        """Take in one record of a request. Its first record decides the run, its last the count."""
        if event.has_usage:
            key = event.message_id or event.uuid
            run, _ = self._requests.get(key, (run, ()))
            self._requests[key] = run, event.usage if run else ()

    def note_stretch(self, run: Run, start: str, end: str) -> None:
        """Charge a run with the time between two timestamps, if they are valid and in order."""
        start_time = times.to_seconds(start)
        end_time = times.to_seconds(end)
        if 0 < start_time <= end_time:
            self._stretches.append((start_time, end_time, run))

    def costs(self) -> dict[Run, Cost]:
        """Return the cost of each run that was charged with any tokens or time."""
        usages_by_run: dict[Run, list[tuple[int, ...]]] = defaultdict(list)
        for run, usage in self._requests.values():
            if run and any(usage):
                usages_by_run[run].append(usage)
        tokens = {}
        for run, usages in usages_by_run.items():
            sums_by_kind = [sum(counts) for counts in zip(*usages)]
            tokens[run] = Tokens(*sums_by_kind)
        seconds = _sum_seconds(self._stretches)
        return {run: Cost(tokens.get(run), seconds.get(run)) for run in {*tokens, *seconds}}


class WorkClock:
    """The clock of one transcript file, which runs only while the agent works."""

    def __init__(self, meter: CostMeter) -> None:
        self.waited = 0.0  # the seconds spent waiting for the user
        self._meter = meter
        self._run: Run | None = None
        self._start = self._now = ""  # timestamps, which sort as text

    def tick(self, timestamp: str, ends_a_wait: bool) -> None:
        """Move the clock on to a timestamp. With `ends_a_wait`, the time passed is no run's."""
        if timestamp > self._now:
            if ends_a_wait and self._now:
                self._end_stretch()
                self.waited += max(0, times.to_seconds(timestamp) - times.to_seconds(self._now))
            if ends_a_wait or not self._now:
                self._start = timestamp
            self._now = timestamp

    def is_too_late_for(self, call: ToolCall, result: Event) -> bool:
        """Tell whether a result came so late that its call must have waited for the user.

        A subagent has a clock of its own.
        """
        if result.timestamp[:15] == self._now[:15] and not call.file:  # the same ten minutes
            return False
        limit = FILE_TOOL_SECONDS if call.file else OTHER_TOOL_SECONDS
        return times.to_seconds(result.timestamp) - times.to_seconds(self._now) > limit

    def work_for(self, run: Run | None) -> None:
        """Charge the time from now on to this run, or to no run."""
        if run is not self._run:
            self._end_stretch()
            self._run = run
            self._start = self._now

    def _end_stretch(self) -> None:
        """Charge the current run with the time since its stretch of work began."""
        if self._run:
            self._meter.note_stretch(self._run, self._start, self._now)


def _sum_seconds(stretches: list[tuple[float, float, Run]]) -> dict[Run, float]:
    """Add up each run's stretches of time, counting a second only once for each source.

    Subagents work side by side, and each may have its own load of the same source.
    """
    seconds: dict[Run, float] = defaultdict(float)
    counted_until: dict[object, float] = defaultdict(float)
    for start, end, run in sorted(stretches, key=lambda stretch: stretch[0]):
        seconds[run] += max(0, end - max(start, counted_until[run.source]))
        counted_until[run.source] = max(counted_until[run.source], end)
    return {run: round(total, 3) for run, total in seconds.items()}
