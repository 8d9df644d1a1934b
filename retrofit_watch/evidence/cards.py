"""Points as a person should read them: repeats collapsed, and each part put in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.model import (
    How,
    Kind,
    Pass,
    Point,
)
from retrofit_watch.text.plurals import repeated
from retrofit_watch.transcript.failures import Failure


def collapse(points: Iterable[Point]) -> list[tuple[Point, int]]:
    """Each distinct error once, with its count, in the order that they first happened."""
    repeats: dict[object, list[Point]] = {}
    for point in points:
        likeness = (point.source, point.input, point.summary, point.symptom, point.relevance)
        repeats.setdefault(likeness, []).append(point)
    return [(min(same, key=_thinness), len(same)) for same in repeats.values()]


def _thinness(point: Point) -> tuple[bool, bool, bool]:
    return point.other_task, point.passed_later is None, point.copied


def cause_of(point: Point) -> str:
    return causes.NAMES[point.cause]


def describe_folded(points: Iterable[Point]) -> str:
    """`edit before read ×2, "instead of"`."""
    names = Counter(
        (point.kind is Kind.TOOL_ERROR and Failure(point.text).mechanics) or cause_of(point)
        for point in points
    )
    return ", ".join(repeated(name, times) for name, times in names.items())


def describe_pass(passed: Pass) -> str:
    if passed.how is How.CHANGED:
        return f"Passed later, line {passed.line}"
    when = "after edits" if passed.how is How.AFTER_EDITS else "on a retry"
    return f"The same call passed {when}, line {passed.line}"


def caveats(point: Point) -> list[str]:
    labels = (
        (point.other_task, "Possibly another task's: it follows a new prompt"),
        (point.copied, "Copied in by a fork"),
    )
    return [text for applies, text in labels if applies]
