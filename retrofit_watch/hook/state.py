"""Saves and loads `sessions/<id>.json`, the state of a session between two Stops.

The file holds offsets, names and counts, but no text from the transcript.
"""

from __future__ import annotations

import os

from retrofit_watch import UserError
from retrofit_watch.hook.session import HookSession
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import disk, jsonl, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.config import Config
    from retrofit_watch.system.jsonl import Json

FORMAT = "retrofit-watch session 1"
KEEP_SECONDS = 14 * 86400

_NULL = type(None)
_WATCH_SHAPE = {"label": str, "mode": str, "arg": str, "repo": (str, _NULL)}
# The attributes of a `HookSession` that are saved as they are, with their shapes.
_PLAIN_FIELDS = {
    "offset": int,
    "past_offset": int,
    "past_time": str,
    "last_tool": str,
    "answering": bool,
    "asked_about": [str],
    "queuing": str,
}
_SHAPE = {
    **_PLAIN_FIELDS,
    "tracker": {
        "current": str,
        "in_copy": bool,
        "after_failure": bool,
        "known": {str: str},
        "requested": {str: [str, str]},
        "launched": {str: [str, str]},
        "watched_message": str,
    },
    "verdicts": {str: (_WATCH_SHAPE, _NULL)},
    "tallies": [{**_WATCH_SHAPE, "work": int, "friction": int, "retros": int}],
    "retrofitted": [str],
    "findings": {str: str},
}


class UnusableState(UserError):
    """A session's state file is unreadable or damaged, or was written by another program."""


def _sessions_dir(data_dir: str) -> str:
    """Return the folder that holds the sessions' state files."""
    return os.path.join(data_dir, "sessions")


def file_path(data_dir: str, session_id: str) -> str:
    """Return the path of a session's state file. An id that is unsafe as a name is hashed."""
    if not paths.is_plain_name(session_id):
        import hashlib

        session_id = hashlib.sha256(jsonl.dump(session_id)).hexdigest()
    return os.path.join(_sessions_dir(data_dir), session_id + ".json")


def load(path: str, config: Config) -> HookSession | None:
    """Return the saved session, or None if there is none. Raise `UnusableState` if it is bad."""
    try:
        saved = jsonl.parse(disk.read_bytes(path, limit=16 << 20))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UnusableState(disk.explain(error)) from None
    if not saved or saved.get("format") != FORMAT or not jsonl.conforms(saved, _SHAPE):
        raise UnusableState(f"{path}: damaged, or written by another version; starting afresh")

    session = HookSession(config)
    for field in _PLAIN_FIELDS:
        setattr(session, field, saved[field])
    session.latest = jsonl.text(saved, "latest")  # Version 1.0 did not save this field.
    session.tracker.restore(saved["tracker"])
    ledger = session.ledger
    for key, watch in saved["verdicts"].items():
        ledger.verdicts[Source.from_key(key)] = _watch_from_json(watch) if watch else None
    for counts in saved["tallies"]:
        tally = Tally(
            _watch_from_json(counts), counts["work"], counts["friction"], counts["retros"]
        )
        ledger.tallies[tally.watch.key] = tally
    ledger.retrofitted = saved["retrofitted"]
    ledger.findings = saved["findings"]
    return session


def save(path: str, session: HookSession) -> None:
    """Write a session's state to its file atomically."""
    ledger = session.ledger
    saved = {
        "format": FORMAT,
        **{field: getattr(session, field) for field in _PLAIN_FIELDS},
        "latest": session.latest,
        "tracker": session.tracker.as_json(),
        "verdicts": {
            source.key: watch.as_json() if watch else None
            for source, watch in ledger.verdicts.items()
            if source not in ledger.unanswered
        },
        "tallies": [
            {**tally.as_json(), "retros": tally.retros} for tally in ledger.tallies.values()
        ],
        "retrofitted": ledger.retrofitted,
        "findings": ledger.findings,
    }
    disk.make_private_dir(os.path.dirname(path))
    disk.replace(path, jsonl.dump(saved), durable=False)


def prune(data_dir: str, now: float) -> None:
    """Delete the state files that have not been written for `KEEP_SECONDS`."""
    for path in paths.children(_sessions_dir(data_dir)):
        if disk.modified_time(path) < now - KEEP_SECONDS:
            disk.remove(path)


def last_run(data_dir: str) -> float:
    """Return when the hook last saved a session in this directory, or 0 if it never has."""
    return max(map(disk.modified_time, paths.children(_sessions_dir(data_dir))), default=0)


def _watch_from_json(saved: Json) -> Watch:
    """Build a `Watch` from its saved fields."""
    return Watch(saved["mode"], saved["label"], saved["arg"], saved["repo"])
