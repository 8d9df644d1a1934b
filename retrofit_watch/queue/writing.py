"""Appends to the queue, and moves entries between it and `done.jsonl`.

Each move writes the destination before it clears the origin, so a crash leaves the entry in one
file or in both, and either way it is listed once. Lines move as bytes, so that anything we do not
understand is kept.
"""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.queue.reading import DONE, QUEUE, parse_entry
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.lock import locked

LOCK = "queue.lock"
PATIENCE_SECONDS = 10.0

# This matches the fields that `finish` adds to the end of a line.
_VERDICT = re.compile(rb', "done_ts": \d+, "outcome": (?:null|"\w+")}$')


def append(data_dir: str, entries: list[Entry], patience: float = PATIENCE_SECONDS) -> None:
    """Append entries to the queue, waiting at most `patience` seconds for its lock."""
    append_chosen(data_dir, lambda: entries, patience)


def append_chosen(
    data_dir: str, choose: Callable[[], list[Entry]], patience: float = PATIENCE_SECONDS
) -> list[Entry]:
    """Append the entries that `choose` returns, and return them.

    `choose` runs under the queue's lock, so that what it reads stays true.
    """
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

    def add_verdict(entry_id: str, line: bytes) -> bytes:
        """Return the line with its `done_ts` and `outcome` added."""
        outcome = outcomes[entry_id]
        word = jsonl.dump(outcome.value if outcome else None)
        return line[:-1] + b', "done_ts": %d, "outcome": %s}' % (now, word)

    return _move(data_dirs, set(outcomes), QUEUE, DONE, add_verdict, patience)


def restore(
    data_dirs: Iterable[str], ids: Collection[str], patience: float = PATIENCE_SECONDS
) -> set[str]:
    """Put finished entries back as they were, and return the ids that were found."""
    return _move(data_dirs, set(ids), DONE, QUEUE, _remove_verdict, patience)


def withdraw(data_dirs: Iterable[str], ids: Collection[str], patience: float) -> None:
    """Remove entries from the queue, so that others for the same runs can replace them."""
    if not ids:
        return
    for data_dir in data_dirs:
        with locked(os.path.join(data_dir, LOCK), patience):
            _replace_entries(os.path.join(data_dir, QUEUE), ids)


def record_finished(
    target: str, data_dirs: Iterable[str], entries: list[Entry], patience: float
) -> None:
    """Add entries that were finished elsewhere to `done.jsonl` in the directory `target`.

    Any other lines with their ids are removed, there and in `data_dirs`.
    """
    ids = {entry.id for entry in entries}
    lines = [jsonl.dump(entry.record) for entry in entries]
    disk.make_private_dir(target)
    for data_dir in dict.fromkeys([target, *data_dirs]):
        with locked(os.path.join(data_dir, LOCK), patience):
            _replace_entries(os.path.join(data_dir, DONE), ids, lines if data_dir == target else [])
            _replace_entries(os.path.join(data_dir, QUEUE), ids)


def _replace_entries(path: str, ids: Collection[str], new_lines: Sequence[bytes] = ()) -> None:
    """Rewrite a file without the entries that have these ids, and with `new_lines` at its end."""
    before = jsonl.read_lines(path)
    after = [line for line in before if _parse_id(line) not in ids]
    after.extend(new_lines)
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
    """Move entries from one file of each data directory to another, and return the ids found.

    `convert` takes an entry's id and line, and returns the line to write to the destination.
    """
    moved_ids: set[str] = set()
    ids.discard("")  # An empty id would match every line that is not an entry.
    for data_dir in data_dirs:
        source = os.path.join(data_dir, origin)
        target = os.path.join(data_dir, destination)
        if not os.path.exists(source):
            continue
        with locked(os.path.join(data_dir, LOCK), patience):
            moving: dict[bytes, str] = {}  # the id of each line to move
            staying = []
            for line in jsonl.read_lines(source):
                entry_id = _parse_id(line)
                if entry_id in ids:
                    moving[line.removeprefix(jsonl.BOM).strip()] = entry_id
                else:
                    staying.append(line)
            if not moving:
                continue
            arrived_ids = _read_ids_if_any_present(set(moving.values()), target)
            new_lines = [
                convert(entry_id, line)
                for line, entry_id in moving.items()
                if entry_id not in arrived_ids
            ]
            disk.append_lines(target, new_lines)
            try:
                disk.replace(source, b"".join(line + b"\n" for line in staying))
            except PermissionError:
                # On Windows a reader keeps a file from being replaced. An entry that is in both
                # files counts as done, so only a restore has failed.
                if destination != DONE:
                    raise
            _remove_leftovers(data_dir)
            moved_ids.update(moving.values())
    return moved_ids


def _read_ids_if_any_present(ids: set[str], path: str) -> set[str]:
    """Return every id in a file, or an empty set if a quick search finds none of `ids` there.

    The search saves parsing a long `done.jsonl`.
    """
    size, _ = disk.stamp(path)
    if not size:
        return set()
    if len(ids) < 20 and all(_is_unescaped_in_json(entry_id) for entry_id in ids):
        with (
            disk.open_regular(path) as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if all(content.find(entry_id.encode()) == -1 for entry_id in ids):
                return set()
    return {_parse_id(line) for line in jsonl.read_lines(path)}


def _is_unescaped_in_json(text: str) -> bool:
    """Tell whether JSON writes a string with no escapes, so that a byte search can find it."""
    return jsonl.dump(text)[1:-1] == text.encode("ascii", "replace")


def _remove_verdict(_entry_id: str, line: bytes) -> bytes:
    """Return a finished entry's line without its `done_ts` and `outcome`."""
    original, changes = _VERDICT.subn(b"}", line)
    if changes:
        return original
    record = jsonl.parse(line) or {}  # Another tool has reformatted the line.
    return jsonl.dump({key: record[key] for key in record if key not in ("done_ts", "outcome")})


def _remove_leftovers(data_dir: str) -> None:
    """Delete the temporary files of writers that died.

    The caller holds the lock, so no other writer can be at work.
    """
    for path in paths.children(data_dir):
        if os.path.basename(path).startswith((QUEUE, DONE)) and path.endswith(".tmp"):
            disk.remove(path)


def _parse_id(line: bytes) -> str:
    """Return the id of the entry on a line, or "" if the line is not an entry."""
    entry = parse_entry(line)
    return entry.id if entry else ""
