"""A point as JSON and back: the one serialiser, for `--json` and for the store."""

from __future__ import annotations

from typing import TYPE_CHECKING

from retrofit_watch.evidence.model import Blame, Evidence, How, Kind, Pass, Point, Reason
from retrofit_watch.skills.source import Source
from retrofit_watch.transcript.failures import Cause

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

_PLAIN = ("file", "line", "skill", "tool", "input", "text", "noise", "summary")
_PRIVATE = ("record", "at", "symptom", "phrase", "copied")


def evidence_to_json(evidence: Evidence) -> Json:
    return {
        "transcript": evidence.transcript,
        "skipped_lines": evidence.skipped_lines,
        "points": [to_json(point) for point in evidence.points],
        "hints": [to_json(hint) for hint in evidence.hints],
    }


def to_json(point: Point, *, private: bool = False) -> Json:
    """The public fields; with `private`, all that `from_json` needs."""
    passed, probable = point.passed_later, point.probable_fix
    document = {
        **{name: getattr(point, name) for name in _PLAIN},
        "kind": point.kind.value,
        "cause": point.cause.value,
        "relevance": point.relevance.value,
        "passed_later": passed and _pass_to_json(passed, private),
        "probable_fix": probable and _pass_to_json(probable, private),
        "blame": point.blame and blame_to_json(point.blame, private),
    }
    if private:
        document.update({name: getattr(point, name) for name in _PRIVATE})
        document.update(source=point.source, owner=point.owner, reason=point.reason.value)
    return document


def from_json(document: Json) -> Point:
    """A `KeyError`, `TypeError` or `ValueError` means that `to_json` did not write this."""
    blame = document["blame"]
    return Point(
        **{name: document[name] for name in _PLAIN + _PRIVATE},
        kind=Kind(document["kind"]),
        cause=Cause(document["cause"]),
        reason=Reason(document["reason"]),
        owner=Source(document["owner"]),
        source=Source(document["source"]),
        passed_later=_pass(document["passed_later"]),
        probable_fix=_pass(document["probable_fix"]),
        blame=blame and Blame(**{**blame, "values": tuple(blame["values"])}),
    )


def blame_to_json(blame: Blame, private: bool = False) -> Json:
    return vars(blame) if private else {"path": blame.path, "line": blame.line, "text": blame.text}


def _pass(saved: Json | None) -> Pass | None:
    return Pass(saved["line"], saved["input"], How(saved["how"])) if saved else None


def _pass_to_json(passed: Pass, private: bool) -> Json:
    return {
        "line": passed.line,
        "input": passed.input,
        **({"how": passed.how.value} if private else {}),
    }
