"""Points as a person should read them: repeats collapsed, the likeliest lesson first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.model import AFTER_EDITS, CHANGED, Pass, Point
from retrofit_watch.signals import tracker as signals
from retrofit_watch.text.plurals import repeated
from retrofit_watch.transcript.failures import Failure


class Promise(IntEnum):
    """How likely a lesson is, the likeliest first."""

    CAME_BACK = 0
    BLAMED = 1
    FIXED = 2
    REAL = 3
    NOISE = 4
    NOTHING = 5


def promise_of(point: Point) -> Promise:
    if point.noise:
        return Promise.NOISE
    if point.blame:
        return Promise.BLAMED
    changed = point.passed_later and point.passed_later.how == CHANGED
    return Promise.FIXED if changed and not point.other_task else Promise.REAL


def merit(point: Point) -> tuple[int, bool, bool, bool]:
    """Sorts the best example first."""
    return promise_of(point), point.other_task, point.passed_later is None, point.copied


def collapse(points: Iterable[Point]) -> list[tuple[Point, int]]:
    """Each distinct error once, with its count, in the order that they first happened."""
    repeats: dict[tuple[str, str | None, str], list[Point]] = {}
    for point in points:
        repeats.setdefault((point.pattern, point.input, point.summary), []).append(point)
    return [(min(same, key=merit), len(same)) for same in repeats.values()]


def cause_of(point: Point) -> str:
    return causes.NAMES.get(point.cause, point.cause)


def describe_folded(points: Iterable[Point]) -> str:
    """`edit before read ×2, "instead of"`."""
    names = Counter(
        (point.kind == signals.TOOL_ERROR and Failure(point.text).mechanics) or cause_of(point)
        for point in points
    )
    return ", ".join(repeated(name, times) for name, times in names.items())


def describe_pass(passed: Pass) -> str:
    if passed.how == CHANGED:
        return f"Passed later, line {passed.line}"
    when = "after edits" if passed.how == AFTER_EDITS else "on a retry"
    return f"The same call passed {when}, line {passed.line}"


def caveats(point: Point) -> list[str]:
    labels = (
        (point.other_task, "Possibly another task's: it follows a new prompt"),
        (point.copied, "Copied in by a fork"),
    )
    return [text for applies, text in labels if applies]
