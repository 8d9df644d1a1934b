"""The points of one file as they are found, and where in the session each one stands."""

from __future__ import annotations

from collections import deque

from retrofit_watch.evidence.calls import input_of, safe_input
from retrofit_watch.evidence.loads import Loads
from retrofit_watch.evidence.model import Call, Kind, Load, Point, Reason
from retrofit_watch.evidence.playbook import Playbook
from retrofit_watch.evidence.task import Task
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import MAX_MASKED_CHARS, clip, one_line, safe, safe_line
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import Event, ToolCall
from retrofit_watch.transcript.failures import Cause

MAX_TEXT = 4000
NEARBY_CALLS = 3


class Notebook:
    def __init__(self, walk: Walk, playbook: Playbook, loads: Loads, nearby_calls: bool) -> None:
        self.reader, self.tracker = walk.reader, walk.tracker
        self.playbook, self.loads, self.task = playbook, loads, Task()
        self.points: list[Point] = []
        self.latest_text = ""  # the latest draft's, masked but not yet clipped
        self._nearby_calls = nearby_calls
        self._maybe_copied: list[Point | Load] = []
        self._recent: deque[tuple[int, ToolCall]] = deque(maxlen=NEARBY_CALLS)
        self._wanting_calls: list[tuple[Point, int]] = []  # each with its full count of them

    @property
    def current(self) -> Source:
        return self.tracker.current

    def draft(
        self, event: Event, kind: Kind, cause: Cause, text: str, call: ToolCall | None = None
    ) -> Point:
        """A point at this event, which counts only once it is added."""
        source, text = self.current, safe(text, MAX_MASKED_CHARS)
        self.latest_text = text
        point = Point(
            file=self.reader.path,
            line=self.reader.line,
            kind=kind,
            skill=safe_line(source.name) or None,
            tool=safe_line(call.tool) if call else None,
            input=safe_input(call) if call else None,
            text=clip(text, MAX_TEXT),
            cause=cause,
            noise=False,
            summary=one_line(text[:MAX_TEXT]),
            reason=Reason.OWN_TASK if source and self.task.goes_on else Reason.OTHER_TASK,
            record=event.uuid and safe_line(f"{event.uuid} {call.id if call else kind.value}"),
            at=times.seconds(event),
            source=source,
            owner=source,
            load=self.loads.latest.get(source),
            copied=self.tracker.in_copy,
        )
        self._maybe_copied.append(point)
        if self._nearby_calls:
            point.nearby = [_nearby(*each) for each in self._recent]
            self._wanting_calls.append((point, len(point.nearby) + NEARBY_CALLS))
        return point

    def add(self, point: Point) -> Point:
        self.points.append(point)
        return point

    def loaded(self, load: Load) -> None:
        self._maybe_copied.append(load)
        if load.text:
            self.playbook.add_load(load, load.text)

    def called(self, call: ToolCall) -> None:
        self.task.called()
        if self._nearby_calls:
            self._recent.append((self.reader.line, call))
            self._wanting_calls = [(p, n) for p, n in self._wanting_calls if len(p.nearby) < n]
            for point, _ in self._wanting_calls:
                point.nearby.append(_nearby(*self._recent[-1]))

    def all_so_far_was_copied(self) -> None:
        """Only the assistant's records say that a fork copied them."""
        while self._maybe_copied:
            self._maybe_copied.pop().copied = True


def _nearby(line: int, call: ToolCall) -> Call:
    return Call(line, safe_line(call.tool), safe_line(input_of(call)))
