"""Pairs a failed call with the first later success on the same target."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.calls import input_of, safe_input
from retrofit_watch.evidence.model import (
    How,
    Pass,
    Point,
)
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall, ToolResult
from retrofit_watch.transcript.failures import Cause

WINDOW_CALLS = 10


@dataclass
class _Unpaired:
    point: Point
    call: ToolCall
    later_calls: set[str] = field(default_factory=set)
    awaited: int = 0
    edited: bool = False

    @cached_property
    def core(self) -> list[Segment]:
        return shell_words.core(self.call.command)


class Pairing:
    """Fed the calls and results of one turn of one file, it sets `passed_later` on points."""

    def __init__(self) -> None:
        self._open: list[_Unpaired] = []

    def failed(self, point: Point, call: ToolCall) -> None:
        self._open.append(_Unpaired(point, call))
        del self._open[: -5 * WINDOW_CALLS]

    def called(self, call: ToolCall) -> None:
        for failure in self._open:
            if len(failure.later_calls) < WINDOW_CALLS:
                failure.later_calls.add(call.id)
                failure.awaited += 1

    def returned(self, call: ToolCall, result: ToolResult, line: int) -> None:
        if not self._open:
            return
        for failure in self._open:
            if call.id in failure.later_calls:
                failure.awaited -= 1
                if not result.failed:
                    _try(failure, call, result, line)
        self._open = [
            failure
            for failure in self._open
            if not failure.point.passed_later
            and (failure.awaited or len(failure.later_calls) < WINDOW_CALLS)
        ]


def _try(failure: _Unpaired, call: ToolCall, result: ToolResult, line: int) -> None:
    point = failure.point
    if not _has_same_target(failure, call):
        failure.edited = failure.edited or call.writes
    # A pipe or `|| true` can hide the same failure, and a background call has yet to finish.
    elif not (call.in_background or (call.command and point.summary in result.text)):
        unchanged = How.AFTER_EDITS if failure.edited else How.ON_RETRY
        how = unchanged if _is_unchanged(failure.call, call) else How.CHANGED
        point.passed_later = Pass(line, safe_input(call), how)


def _has_same_target(failure: _Unpaired, later: ToolCall) -> bool:
    failed = failure.call
    if failed.command:
        return _repeats_command(failure, later)
    if failed.tool != later.tool and not (failed.writes and later.writes):
        return False
    if not failed.path:
        return failed.input == later.input
    if failure.point.cause is Cause.NOT_FOUND:
        return base_name(failed.path) == base_name(later.path)
    return failed.path == later.path


def _repeats_command(failure: _Unpaired, later: ToolCall) -> bool:
    if not (later.command or later.writes):
        return False
    wanted = failure.core
    if later.writes:
        is_heredoc = [segment.words for segment in wanted] == [["cat"]]
        return is_heredoc and base_name(later.file) in map(base_name, wanted[0].outputs)
    if not wanted or not all(base_name(each.program) in later.command for each in wanted):
        return failure.call.command == later.command
    offered = shell_words.core(later.command)
    return all(any(_covers(segment, other) for other in offered) for segment in wanted)


def _covers(failed: Segment, later: Segment) -> bool:
    """The same program, with none of the failed arguments dropped."""
    before, after = (list(map(base_name, each.words)) for each in (failed, later))
    if before == ["cat"]:  # its target is where it writes
        return after == before and list(map(base_name, failed.outputs)) == list(
            map(base_name, later.outputs)
        )
    if len(before) == 1 and not shell_words.is_path(failed.program):
        return [word for word in after if not word.startswith("-")] == before  # not `make clean`
    return before[0] == after[0] and set(before) <= set(after)


def _is_unchanged(failed: ToolCall, later: ToolCall) -> bool:
    """Apart from how its output is trimmed or redirected."""
    if not (failed.command and later.command):
        return input_of(failed) == input_of(later)
    return shell_words.without_plumbing(failed.command) == shell_words.without_plumbing(
        later.command
    )
