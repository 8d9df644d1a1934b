"""What came after a failure: the same call passing, or a changed one with the same aim."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence import hidden
from retrofit_watch.evidence.attempts import Attempt
from retrofit_watch.evidence.calls import input_of, safe_input
from retrofit_watch.evidence.model import How, Pass, Point
from retrofit_watch.skills import templates
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall
from retrofit_watch.transcript.failures import Cause

WINDOW_CALLS = 10
PROBABLE_WINDOW_CALLS = 6
ALIKE = 0.7  # the share of a call's words that another keeps

_TOKEN = re.compile(r"[^\W_]+")
_NO_ARGUMENT_HELPS = (Cause.TEST_FAILURE, Cause.TOOL_MECHANICS)
_ONLY_ASKS = frozenset(("--help", "-h", "help", "--version", "--dry-run"))


@dataclass
class _Open:
    point: Point
    attempt: Attempt
    later_calls: dict[str, int] = field(default_factory=dict)  # each with its place in the window
    awaited: int = 0
    edited: bool = False
    likeness: float = 0  # of the probable fix so far

    @cached_property
    def core(self) -> list[Segment]:
        return shell_words.core(self.attempt.call.command)

    @cached_property
    def tokens(self) -> set[str]:
        return _tokens(self.attempt.call)


class Fixes:
    """Fed the calls and results of one turn of one file, it sets the fixes of points."""

    def __init__(self) -> None:
        self._open: list[_Open] = []

    def failed(self, point: Point, attempt: Attempt) -> None:
        self._open.append(_Open(point, attempt))
        del self._open[: -5 * WINDOW_CALLS]

    def called(self, call: ToolCall) -> None:
        for failure in self._open:
            if len(failure.later_calls) < WINDOW_CALLS:
                failure.later_calls[call.id] = len(failure.later_calls)
                failure.awaited += 1

    def returned(self, later: Attempt, edits_the_skill: bool) -> None:
        if not self._open:
            return
        for failure in self._open:
            if later.call.id in failure.later_calls:
                failure.awaited -= 1
                if later.has_passed:
                    _try(failure, later, edits_the_skill)
        self._open = [
            failure
            for failure in self._open
            if not failure.point.passed_later
            and (failure.awaited or len(failure.later_calls) < WINDOW_CALLS)
        ]


def _try(failure: _Open, later: Attempt, edits_the_skill: bool) -> None:
    point, call, complaint = failure.point, later.call, failure.attempt.complaint
    assert complaint
    if complaint.cause is Cause.EMPTY_RESULT:
        if hidden.is_empty(later.result.text):
            return
    elif call.command and complaint.summary in later.result.text:
        return
    if _has_same_target(failure, call):
        unchanged = How.AFTER_EDITS if failure.edited else How.ON_RETRY
        how = unchanged if _is_unchanged(failure.attempt.call, call) else How.CHANGED
        point.passed_later, point.probable_fix = Pass(later.line, safe_input(call), how), None
    elif call.writes:
        failure.edited |= not edits_the_skill
    elif failure.later_calls[call.id] < PROBABLE_WINDOW_CALLS and failure.likeness < ALIKE:
        # The first that keeps most of the call; failing that, the one that keeps the most.
        likeness = _likeness(failure, call)
        if likeness > failure.likeness:
            failure.likeness = likeness
            point.probable_fix = Pass(later.line, safe_input(call), How.CHANGED)


def _likeness(failure: _Open, later: ToolCall) -> float:
    """How much of the failed call a later one keeps; 0 if it has another aim."""
    failed = failure.attempt.call
    if failed.tool != later.tool or failure.point.cause in _NO_ARGUMENT_HELPS:
        return 0
    kept = len(failure.tokens & _tokens(later)) / max(len(failure.tokens), 1)
    if failed.command:
        return kept if _has_the_same_aim(failure, later, kept) else 0
    if failed.path and _name_words(failed).isdisjoint(_name_words(later)):
        return 0  # another file is another aim, unless it has much the same name
    return kept if kept >= 0.5 else 0


def _has_the_same_aim(failure: _Open, later: ToolCall, kept: float) -> bool:
    complaint = failure.attempt.complaint
    assert complaint
    wanted = list(filter(shell_words.is_core, failure.attempt.suspected)) or failure.core
    offered = [e for e in shell_words.core(later.command) if _ONLY_ASKS.isdisjoint(e.words)]
    aims, wanted_aims = set(map(_aim, offered)), list(map(_aim, wanted))
    if not (wanted and offered):
        return False
    if aims.issuperset(wanted_aims):
        return kept >= 0.5 or (kept >= 0.2 and min(map(len, wanted_aims)) > 1)
    if failure.core[0] not in wanted and _aim(failure.core[0]) in aims:
        return kept >= 0.2  # the same source, through another filter
    # Another program, or another subcommand in place of one that it does not know.
    is_new_program = {aim[0] for aim in aims}.isdisjoint(aim[0] for aim in wanted_aims)
    is_unknown = any(complaint.mentions(word) for aim in wanted_aims for word in aim[1:])
    if len(offered) > len(failure.core):
        return False
    if is_unknown and complaint.cause in (Cause.USAGE, Cause.NOT_FOUND):
        return kept >= 0.5
    is_rival = any(aim[0] in shell_words.rivals_of(wanted_aims[0][0]) for aim in aims)
    return is_new_program and (
        kept >= 0.5 if is_rival else kept >= ALIKE and len(failure.tokens) > 3
    )


def _name_words(call: ToolCall) -> set[str]:
    return set(_TOKEN.findall(base_name(call.path).rpartition(".")[0].lower()))


def _aim(segment: Segment) -> tuple[str, ...]:
    """The program and its subcommands."""
    aim, words = [base_name(segment.program)], segment.words[1:]
    while words[:1] in (["-C"], ["-c"]) and words[2:]:
        words = words[2:]
    for word in words[:2]:
        if not word.replace("-", "").isalpha() or word.startswith("-"):
            break
        aim.append(word)
    return tuple(aim)


def _tokens(call: ToolCall) -> set[str]:
    """Without the sentences in it, such as a commit's message."""
    words = (w for each in shell_words.core(call.command) for w in each.words)
    text = " ".join(map(templates.without_sentence, words)) or call.path or input_of(call)
    return set(_TOKEN.findall(text))


def _has_same_target(failure: _Open, later: ToolCall) -> bool:
    failed = failure.attempt.call
    if failed.command:
        return _repeats_command(failure, later)
    if failed.tool != later.tool and not (failed.writes and later.writes):
        return False
    if not failed.path:
        return failed.input == later.input
    if failure.point.cause is Cause.NOT_FOUND:
        return base_name(failed.path) == base_name(later.path)
    return failed.path == later.path


def _repeats_command(failure: _Open, later: ToolCall) -> bool:
    if not (later.command or later.writes):
        return False
    wanted = failure.core
    if later.writes:
        is_heredoc = [segment.words for segment in wanted] == [["cat"]]
        return is_heredoc and base_name(later.file) in map(base_name, wanted[0].outputs)
    if not wanted or not all(base_name(each.program) in later.command for each in wanted):
        return failure.attempt.call.command == later.command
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
