"""Evidence that outlives its transcript, and spares the next start from reading it again."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from retrofit_watch import Problem, __version__
from retrofit_watch.evidence.model import Blame, Evidence, Pass, Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals import tracker as signals
from retrofit_watch.system import disk, paths
from retrofit_watch_tui.ages import DAY
from retrofit_watch_tui.pace import Pause
from retrofit_watch_tui.store import Store

FOLDER = "evidence"
KEEP_AFTER_DONE = 28 * DAY

_NULL = type(None)
_POINT = {
    **dict.fromkeys(("file", "kind", "text", "cause", "summary", "identity", "pattern"), str),
    **dict.fromkeys(("phrase", "skill_folder", "skill_version"), str),
    **dict.fromkeys(("skill", "tool", "input"), (str, _NULL)),
    **dict.fromkeys(("noise", "copied", "other_task"), bool),
    "line": int,
    "passed_later": ({"line": int, "input": str, "how": str}, _NULL),
    "blame": ({"path": str, "line": (int, _NULL), "text": str, "position": int}, _NULL),
}
_DOCUMENT = {
    **dict.fromkeys(("data_dir", "version", "transcript", "branch"), str),
    "fingerprint": [int],
    "abridged": bool,
    "skipped_lines": int,
    "points": [_POINT],
}


@dataclass(frozen=True)
class Kept:
    evidence: Evidence
    fingerprint: list[int]  # of the transcript that it came from; empty if another version read it
    abridged: bool  # the transcript has words that this lacks


class Shelf:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, entry: Entry) -> Kept | None:
        saved = self._store.read(_name(entry.id), _DOCUMENT)
        if saved is None:
            return None
        points = [_point(point) for point in saved["points"]]
        evidence = Evidence(
            saved["transcript"], points, saved["skipped_lines"], [], saved["branch"]
        )
        fingerprint = saved["fingerprint"] if saved["version"] == __version__ else []
        return Kept(evidence, fingerprint, saved["abridged"])

    def put(self, entry: Entry, evidence: Evidence, fingerprint: list[int], pause: Pause) -> None:
        saved, abridged = [], False
        for point in evidence.points:
            pause()
            bare = without_prose(point)
            abridged = abridged or bare != point
            saved.append(_saved(bare))
        document = {
            "data_dir": entry.data_dir,
            "version": __version__,
            "fingerprint": [] if evidence.unreadable else fingerprint,
            "abridged": abridged,
            "transcript": evidence.transcript,
            "branch": evidence.branch,
            "skipped_lines": evidence.skipped_lines,
            "points": saved,
        }
        self._store.write(_name(entry.id), document)

    def prune(self, entries: list[Entry], data_dirs: list[str], now: float) -> None:
        """Drop what belongs to entries long done, or long gone from their queue."""
        done_at = {_name(entry.id): entry.done_ts for entry in entries}
        for path in paths.children(str(self._store.folder / FOLDER)):
            name = f"{FOLDER}/{Path(path).name}"
            since = done_at[name] if name in done_at else disk.modified(path)
            is_old = 0 < since < now - KEEP_AFTER_DONE
            if is_old and (name in done_at or self._is_orphan(name, data_dirs)):
                disk.remove(path)

    def _is_orphan(self, name: str, data_dirs: list[str]) -> bool:
        """False for an entry of a data directory that is not open now, which may be pending."""
        with suppress(Problem, OSError):
            saved = self._store.read(name, {"data_dir": str}) if name.endswith(".json") else None
            return (
                not saved or saved["data_dir"] in data_dirs or not Path(saved["data_dir"]).exists()
            )
        return False


def without_prose(point: Point) -> Point:
    """The point without anything that the assistant wrote in sentences."""
    if point.kind == signals.NARRATION:
        return replace(point, text=point.phrase, summary=point.phrase)
    if point.tool != "Bash":  # a tool's error can echo its input, or a subagent's report
        point = replace(point, text=point.text.partition("\n")[0] if point.tool else point.text)
    passed = point.passed_later
    return replace(
        point,
        input=_bare_input(point.input) if point.input else None,
        passed_later=passed and replace(passed, input=_bare_input(passed.input) or ""),
    )


def _bare_input(text: str) -> str | None:
    """A command or a path. Not other tools' arguments, nor a here-document."""
    if text.startswith('{"'):
        return None
    command, heredoc, rest = text.partition("<<")
    return command + heredoc + rest.partition("\n")[0]


def _saved(point: Point) -> dict[str, Any]:
    return {
        **{name: getattr(point, name) for name in _POINT},
        "passed_later": point.passed_later and vars(point.passed_later),
        "blame": point.blame and vars(point.blame),
    }


def _point(saved: dict[str, Any]) -> Point:
    fields = {name: saved[name] for name in _POINT}
    if passed := saved["passed_later"]:
        fields["passed_later"] = Pass(passed["line"], passed["input"], passed["how"])
    if blame := saved["blame"]:
        fields["blame"] = Blame(blame["path"], blame["line"], blame["text"], blame["position"])
    return Point(**fields)


def _name(entry_id: str) -> str:
    digest = hashlib.sha256(entry_id.encode("utf-8", "surrogatepass")).hexdigest()
    return f"{FOLDER}/{digest[:32]}.json"
