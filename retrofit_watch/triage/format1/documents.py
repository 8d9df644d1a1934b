"""Reading the files of format 1."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from retrofit_watch import Problem
from retrofit_watch.evidence.model import Blame, How, Kind, Pass, Point, Reason
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, jsonl
from retrofit_watch.transcript.failures import Cause

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

_NULL = type(None)
_POINT = {
    **dict.fromkeys(("file", "kind", "text", "cause", "summary", "identity", "pattern"), str),
    **dict.fromkeys(("phrase", "skill_folder"), str),
    **dict.fromkeys(("skill", "tool", "input"), (str, _NULL)),
    **dict.fromkeys(("noise", "copied", "other_task"), bool),
    "line": int,
    "passed_later": ({"line": int, "input": str, "how": str}, _NULL),
    "blame": ({"path": str, "line": (int, _NULL), "text": str, "position": int}, _NULL),
}
CARDS = {
    **dict.fromkeys(("data_dir", "transcript", "branch"), str),
    "skipped_lines": int,
    "points": [_POINT],
}
DECISIONS = {
    "decided": {str: {str: (str, _NULL)}},  # entry id -> key -> outcome
    "lessons": {str: {"ts": int, "last_seen": int, "versions": [str]}},
    "muted": {str: {"skill": str, "title": str}},
}


class Unusable(Problem):
    """The file is damaged, or another version wrote it."""


def read(path: str, shape: object) -> Json:
    document = jsonl.parse(disk.read_bytes(path)) or {}
    if document.get("format") != 1 or not jsonl.conforms(document, shape):
        raise Unusable(f"{path}: damaged, or not in format 1")
    return document


def cards_name(entry_id: str) -> str:
    return hashlib.sha256(entry_id.encode("utf-8", "surrogatepass")).hexdigest()[:32] + ".json"


def points(cards: Json, path: str) -> list[Point]:
    """Each has its old key as its `symptom`."""
    try:
        return [_point(saved) for saved in cards["points"]]
    except ValueError as error:
        raise Unusable(f"{path}: {error}") from None


def _point(saved: Json) -> Point:
    passed, blame, name = saved["passed_later"], saved["blame"], saved["skill"] or ""
    if saved["skill_folder"]:
        source = f"skill:{saved['skill_folder']}"
    else:
        source = f"kit:{name[4:]}" if name.startswith("kit ") else f"command:{name}"
    same = ("file", "line", "skill", "tool", "input", "text", "noise", "summary", "phrase")
    return Point(
        **{field: saved[field] for field in (*same, "copied")},
        kind=Kind(saved["kind"]),
        cause=Cause(saved["cause"]),
        passed_later=passed and Pass(passed["line"], passed["input"], How(passed["how"])),
        blame=blame and Blame(blame["path"], blame["line"], blame["text"], blame["position"]),
        reason=Reason.STEP if blame else Reason.NOISE if saved["noise"] else Reason.OWN_TASK,
        record=saved["identity"],
        source=Source(source),
        owner=Source(source),
        symptom=saved["pattern"],
    )
