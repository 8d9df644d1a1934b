"""Points as a person should read them: repeats collapsed, and each part put in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.model import How, Kind, Point, Reason
from retrofit_watch.text.plurals import repeated
from retrofit_watch.transcript.failures import Failure
from retrofit_watch.transcript.job import Job

REASONS = {
    Reason.STEP: "the skill gives this command",
    Reason.SCRIPT: "this file comes with the skill",
    Reason.HOOK: "a hook of the skill's own plugin blocked this",
    Reason.PATH: "the skill gives this path",
    Reason.FLAG: "the skill offers this flag",
    Reason.NAME: "the skill names this tool, agent or skill",
    Reason.LOAD: "the skill runs this command as it loads",
    Reason.KIT: "this is the kit's own program",
    Reason.DEPARTED: "the agent did not follow this step",
    Reason.WORDS: "these words are about the skill",
    Reason.OWN_TASK: "it is in the skill's task, but not in its text",
    Reason.NOISE: "every session has such noise",
    Reason.RED_GREEN: "a test or a check found a fault in the code",
    Reason.PROBE: "the agent was only looking",
    Reason.EXPECTED: "the skill expects this, and handles it",
    Reason.CIRCUMSTANCE: "the network, the disk or the repo was in the way",
    Reason.PAUSE: "the user only paused",
    Reason.OTHER_TASK: "the session had moved on to another task",
}
_PASSES = {
    How.CHANGED: "Passed later",
    How.AFTER_EDITS: "The same call passed after edits",
    How.ON_RETRY: "The same call passed on a retry",
}


def collapse(points: Iterable[Point]) -> list[tuple[Point, int]]:
    """Each distinct error once, with its count, in the order that they first happened."""
    repeats: dict[object, list[Point]] = {}
    for point in points:
        likeness = (point.source, point.input, point.summary, point.symptom, point.relevance)
        repeats.setdefault(likeness, []).append(point)
    return [(min(same, key=_thinness), len(same)) for same in repeats.values()]


def _thinness(point: Point) -> tuple[bool, bool, bool]:
    return point.blame is None, point.fix is None, point.copied


def cause_of(point: Point) -> str:
    name = causes.NAMES[point.cause]
    return f"exit 0, but {name}" if point.exited_0 else name


def describe_folded(points: Iterable[Point]) -> str:
    """`edit before read ×2, "instead of"`."""
    names = Counter(
        (point.kind is Kind.TOOL_ERROR and Failure(point.text).mechanics) or cause_of(point)
        for point in points
    )
    return ", ".join(repeated(name, times) for name, times in names.items())


def why(point: Point) -> str:
    return f"{point.relevance.value.capitalize()}: {REASONS[point.reason]}"


def describe_fix(point: Point) -> str:
    if point.kind is Kind.DEPARTURE:
        return "Probable fix: what the agent used"
    if point.probable_fix:
        return f"Probable fix, transcript line {point.probable_fix.line}"
    if point.passed_later is None:
        return "No verified fix"
    return f"{_PASSES[point.passed_later.how]}, transcript line {point.passed_later.line}"


def describe_job(job: Job) -> str:
    return " · ".join(filter(None, (job.name, job.ending and job.ending.value)))
