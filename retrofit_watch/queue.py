"""`queue.jsonl` and `done.jsonl`.

An entry is pending when the queue has it and `done.jsonl` does not. Each move writes the
destination before it clears the origin, so a crash leaves the entry in one file or in both, and
either way it is listed once. Lines move as bytes: what we do not understand, we keep.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Collection, Iterable

from retrofit_watch import Problem, jsonl, paths, storage
from retrofit_watch.entry import Entry
from retrofit_watch.lock import locked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.jsonl import Parser

QUEUE = "queue.jsonl"
DONE = "done.jsonl"
LOCK = "queue.lock"
OUTCOMES = ("lessons", "none")
PATIENCE_SECONDS = 10.0

_VERDICT = re.compile(rb', "done_ts": \d+, "outcome": (?:null|"\w+")}$')


class Listing:
    """The entries of some data directories, and a message for each line that is not one."""

    def __init__(self) -> None:
        self.pending: list[Entry] = []
        self.finished: list[Entry] = []
        self.skipped: list[str] = []
        self.unreadable: list[str] = []  # whole files

    def complete(self) -> Listing:
        """Itself, or a `Problem` if a file could not be read: a short list would be a lie."""
        if self.unreadable:
            raise Problem("; ".join(self.unreadable))
        return self


def read(data_dirs: Iterable[str], parse: Parser = jsonl.parse) -> Listing:
    listing = Listing()
    queued: dict[str, Entry] = {}
    finished: dict[str, Entry] = {}
    for data_dir in data_dirs:
        for name, entries in ((QUEUE, queued), (DONE, finished)):
            path = os.path.join(data_dir, name)
            try:
                lines = jsonl.read_lines(path)
            except OSError as error:
                listing.unreadable.append(storage.explain(error))
                continue
            for number, line in enumerate(lines, 1):
                entry = _entry(line, data_dir, parse)
                if entry is not None:
                    entries.setdefault(entry.id, entry)
                elif line.strip():
                    listing.skipped.append(f"{path}:{number}: {_fault(line)}")
    listing.pending = [entry for entry in queued.values() if entry.id not in finished]
    listing.finished = list(finished.values())
    return listing


def append(data_dir: str, entries: list[Entry], patience: float = PATIENCE_SECONDS) -> None:
    append_chosen(data_dir, lambda: entries, patience)


def append_chosen(
    data_dir: str, choose: Callable[[], list[Entry]], patience: float = PATIENCE_SECONDS
) -> list[Entry]:
    """Append what `choose` returns. It runs under the lock, so what it reads stays true."""
    storage.make_private_dir(data_dir)
    with locked(os.path.join(data_dir, LOCK), patience):
        entries = choose()
        if entries:
            lines = [jsonl.dump(entry.record) for entry in entries]
            storage.append_lines(os.path.join(data_dir, QUEUE), lines)
    return entries


def finish(
    data_dirs: Iterable[str],
    ids: Collection[str],
    outcome: str | None = None,
    now: float | None = None,
    patience: float = PATIENCE_SECONDS,
) -> set[str]:
    """Move entries to `done.jsonl`, and return the ids that were found."""
    done_ts = int(time.time() if now is None else now)
    verdict = b', "done_ts": %d, "outcome": %s}' % (done_ts, jsonl.dump(outcome))
    return _move(data_dirs, set(ids), QUEUE, DONE, lambda line: line[:-1] + verdict, patience)


def restore(
    data_dirs: Iterable[str], ids: Collection[str], patience: float = PATIENCE_SECONDS
) -> set[str]:
    """Put finished entries back as they were, and return the ids that were found."""
    return _move(data_dirs, set(ids), DONE, QUEUE, _without_verdict, patience)


def _move(
    data_dirs: Iterable[str],
    ids: set[str],
    origin: str,
    destination: str,
    convert: Callable[[bytes], bytes],
    patience: float,
) -> set[str]:
    found: set[str] = set()
    for data_dir in data_dirs:
        source, target = os.path.join(data_dir, origin), os.path.join(data_dir, destination)
        if not os.path.exists(source):
            continue
        with locked(os.path.join(data_dir, LOCK), patience):
            lines = [(_id_of(line), line) for line in jsonl.read_lines(source)]
            moving = {
                line.removeprefix(jsonl.BOM).strip(): id_ for id_, line in lines if id_ in ids
            }
            if not moving:
                continue
            arrived = {_id_of(line) for line in jsonl.read_lines(target)}
            new = [convert(line) for line, id_ in moving.items() if id_ not in arrived]
            storage.append_lines(target, new)
            storage.replace(source, b"".join(line + b"\n" for id_, line in lines if id_ not in ids))
            _remove_leftovers(data_dir)
            found.update(id_ for id_ in moving.values() if id_)
    return found


def _without_verdict(line: bytes) -> bytes:
    original, changes = _VERDICT.subn(b"}", line)
    if changes:
        return original
    record = jsonl.parse(line) or {}  # another tool has reformatted the line
    return jsonl.dump({key: record[key] for key in record if key not in ("done_ts", "outcome")})


def _remove_leftovers(data_dir: str) -> None:
    """Delete the temporary files of writers that died. Under the lock, none can be alive."""
    for path in paths.children(data_dir):
        if os.path.basename(path).startswith((QUEUE, DONE)) and path.endswith(".tmp"):
            storage.remove(path)


def _entry(line: bytes, data_dir: str = "", parse: Parser = jsonl.parse) -> Entry | None:
    entry = Entry(parse(line) or {}, data_dir)
    return entry if entry.id and _is_utf8(line) else None


def _id_of(line: bytes) -> str | None:
    entry = _entry(line)
    return entry.id if entry else None


def _fault(line: bytes) -> str:
    if not _is_utf8(line) or b"\0" in line:
        return "not UTF-8; save the file as UTF-8"
    return "not a JSON object on one line" if jsonl.parse(line) is None else 'no "id" string'


def _is_utf8(line: bytes) -> bool:
    return line.isascii() or line.decode("utf-8", "ignore").encode("utf-8") == line
