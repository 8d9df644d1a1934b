"""Listing the entries. One is pending when the queue has it and `done.jsonl` does not."""

from __future__ import annotations

import os
from collections.abc import Iterable

from retrofit_watch import Problem
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Parser

QUEUE = "queue.jsonl"
DONE = "done.jsonl"


class Listing:
    """The entries of some data directories, and a message for each line that is not one."""

    def __init__(self) -> None:
        self.pending: list[Entry] = []
        self.finished: list[Entry] = []
        self.skipped: list[str] = []
        self.unreadable: list[str] = []  # whole files

    @property
    def entries(self) -> list[Entry]:
        return self.pending + self.finished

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
                listing.unreadable.append(disk.explain(error))
                continue
            if lines and b"\0" in lines[0][:4] and lines[0].strip(b"\0"):
                listing.unreadable.append(f"{path}: saved as UTF-16; save the file as UTF-8")
                continue
            for number, line in enumerate(lines, 1):
                entry = entry_on(line, data_dir, parse)
                if entry is not None:
                    entries.setdefault(entry.id, entry)
                elif line.strip():
                    listing.skipped.append(f"{path}:{number}: {_fault(line)}")
    listing.pending = [entry for entry in queued.values() if entry.id not in finished]
    listing.finished = list(finished.values())
    return listing


def entry_on(line: bytes, data_dir: str = "", parse: Parser = jsonl.parse) -> Entry | None:
    entry = Entry(parse(line) or {}, data_dir)
    return entry if entry.id and _is_utf8(line) else None


def _fault(line: bytes) -> str:
    if not _is_utf8(line) or b"\0" in line:
        return "not UTF-8; save the file as UTF-8"
    return "not a JSON object on one line" if jsonl.parse(line) is None else 'no "id" string'


def _is_utf8(line: bytes) -> bool:
    """A transcript's stray byte is replaced, but an entry's would name another file."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True
