"""Appending to the queue, and moving entries between it and `done.jsonl`.

Each move writes the destination before it clears the origin, so a crash leaves the entry in one
file or in both, and either way it is listed once. Lines move as bytes: what we do not understand,
we keep.
"""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.queue.reading import DONE, QUEUE, entry_on
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.lock import locked

LOCK = "queue.lock"
PATIENCE_SECONDS = 10.0

_VERDICT = re.compile(rb', "done_ts": \d+, "outcome": (?:null|"\w+")}$')


def append(data_dir: str, entries: list[Entry], patience: float = PATIENCE_SECONDS) -> None:
    append_chosen(data_dir, lambda: entries, patience)


def append_chosen(
    data_dir: str, choose: Callable[[], list[Entry]], patience: float = PATIENCE_SECONDS
) -> list[Entry]:
    """Append what `choose` returns. It runs under the lock, so what it reads stays true."""
    disk.make_private_dir(data_dir)
    with locked(os.path.join(data_dir, LOCK), patience):
        entries = choose()
        if entries:
            lines = [jsonl.dump(entry.record) for entry in entries]
            disk.append_lines(os.path.join(data_dir, QUEUE), lines)
    return entries


def finish(
    data_dirs: Iterable[str],
    outcomes: Mapping[str, Outcome | None],
    now: float,
    patience: float = PATIENCE_SECONDS,
) -> set[str]:
    """Move entries to `done.jsonl`, each with its outcome, and return the ids that were found."""

    def with_verdict(entry_id: str, line: bytes) -> bytes:
        outcome = outcomes[entry_id]
        word = jsonl.dump(outcome and outcome.value)
        return line[:-1] + b', "done_ts": %d, "outcome": %s}' % (now, word)

    return _move(data_dirs, set(outcomes), QUEUE, DONE, with_verdict, patience)


def restore(
    data_dirs: Iterable[str], ids: Collection[str], patience: float = PATIENCE_SECONDS
) -> set[str]:
    """Put finished entries back as they were, and return the ids that were found."""
    return _move(data_dirs, set(ids), DONE, QUEUE, _without_verdict, patience)


def withdraw(data_dirs: Iterable[str], ids: Collection[str], patience: float) -> None:
    """Take entries out of the queue, for others that stand for the same runs."""
    for data_dir in data_dirs if ids else ():
        with locked(os.path.join(data_dir, LOCK), patience):
            _replace(os.path.join(data_dir, QUEUE), ids)


def record_finished(
    target: str, data_dirs: Iterable[str], entries: list[Entry], patience: float
) -> None:
    """Add entries that were finished elsewhere, in place of any lines with their ids."""
    ids, lines = {each.id for each in entries}, [jsonl.dump(each.record) for each in entries]
    disk.make_private_dir(target)
    for data_dir in dict.fromkeys([target, *data_dirs]):
        with locked(os.path.join(data_dir, LOCK), patience):
            _replace(os.path.join(data_dir, DONE), ids, lines if data_dir == target else [])
            _replace(os.path.join(data_dir, QUEUE), ids)


def _replace(path: str, ids: Collection[str], new: Sequence[bytes] = ()) -> None:
    before = jsonl.read_lines(path)
    after = [*(line for line in before if _id_of(line) not in ids), *new]
    if after != before:
        disk.replace(path, b"".join(line + b"\n" for line in after))


def _move(
    data_dirs: Iterable[str],
    ids: set[str],
    origin: str,
    destination: str,
    convert: Callable[[str, bytes], bytes],
    patience: float,
) -> set[str]:
    found: set[str] = set()
    ids.discard("")  # which stands for a line that is no entry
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
            arrived = _ids_among(set(moving.values()), target)
            new = [convert(id_, line) for line, id_ in moving.items() if id_ not in arrived]
            disk.append_lines(target, new)
            try:
                disk.replace(
                    source, b"".join(line + b"\n" for id_, line in lines if id_ not in ids)
                )
            except PermissionError:
                # On Windows a reader keeps a file from being replaced. An entry that is in both
                # is done, so only a restore has failed.
                if destination != DONE:
                    raise
            _remove_leftovers(data_dir)
            found.update(moving.values())
    return found


def _ids_among(ids: set[str], path: str) -> set[str]:
    """A long `done.jsonl` is parsed only if a search cannot rule the ids out."""
    if not disk.stamp(path)[0]:
        return set()
    if len(ids) < 20 and all(
        jsonl.dump(each)[1:-1] == each.encode("ascii", "replace") for each in ids
    ):
        with (
            disk.open_regular(path) as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if all(content.find(each.encode()) == -1 for each in ids):
                return set()
    return {_id_of(line) for line in jsonl.read_lines(path)}


def _without_verdict(_entry_id: str, line: bytes) -> bytes:
    original, changes = _VERDICT.subn(b"}", line)
    if changes:
        return original
    record = jsonl.parse(line) or {}  # another tool has reformatted the line
    return jsonl.dump({key: record[key] for key in record if key not in ("done_ts", "outcome")})


def _remove_leftovers(data_dir: str) -> None:
    """Delete the temporary files of writers that died. Under the lock, none can be alive."""
    for path in paths.children(data_dir):
        if os.path.basename(path).startswith((QUEUE, DONE)) and path.endswith(".tmp"):
            disk.remove(path)


def _id_of(line: bytes) -> str:
    entry = entry_on(line)
    return entry.id if entry else ""
