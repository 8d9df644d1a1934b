"""Listing the entries. One is pending when the queue has it and `done.jsonl` does not."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable

from retrofit_watch import UserError
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, jsonl, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from retrofit_watch.system.jsonl import Parser

QUEUE = "queue.jsonl"
DONE = "done.jsonl"
_END_BYTES = 4096


class QueueListing:
    """The entries of some data directories, and a message for each line that is not one."""

    def __init__(self) -> None:
        self.pending: list[Entry] = []
        self.finished: list[Entry] = []
        self.skipped: list[str] = []
        self.unreadable: list[str] = []  # whole files

    @property
    def entries(self) -> list[Entry]:
        return self.pending + self.finished

    def changes_since(self, earlier: QueueListing) -> tuple[set[Entry], set[Entry]]:
        """Return the entries that are new, and those that are gone, since an earlier read."""
        kept = len(earlier.finished)
        if self.finished[:kept] != earlier.finished:  # mostly, that long list has only grown
            kept = 0
        now, then = ({*each.pending, *each.finished[kept:]} for each in (self, earlier))
        return now - then, then - now

    def complete(self) -> QueueListing:
        """Itself, or a `UserError` if a file could not be read: a short list would be a lie."""
        if self.unreadable:
            raise UserError("; ".join(self.unreadable))
        return self


class QueueReader:
    """For a process that reads again and again. Of a file that grew, it parses only the new end."""

    def __init__(self, parse: Parser = jsonl.parse) -> None:
        self._parse = parse
        self._files: dict[str, _QueueFile] = {}

    def read(self, data_dirs: Iterable[str]) -> QueueListing:
        listing = QueueListing()
        found: dict[str, dict[str, Entry]] = {QUEUE: {}, DONE: {}}
        for data_dir in data_dirs:
            for name in found:
                path = os.path.join(data_dir, name)
                try:
                    file = self._files[path] = self._caught_up(path, data_dir)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    listing.unreadable.append(disk.explain(error))
                    continue
                listing.skipped += file.skipped
                earlier = found[name]  # of two with one id, the first counts
                found[name] = {**earlier, **file.entries, **earlier} if earlier else file.entries
        listing.pending = [each for each in found[QUEUE].values() if each.id not in found[DONE]]
        listing.finished = list(found[DONE].values())
        return listing

    def _caught_up(self, path: str, data_dir: str) -> _QueueFile:
        file = self._files.pop(path, None)
        with disk.open_regular(path) as stream:
            status = os.fstat(stream.fileno())
            if file is None or not file.is_the_start_of(stream, status):
                file = _QueueFile()
                stream.seek(0)
            content = stream.read()
        if not file.lines and b"\0" in content[:4] and content[:4].strip(b"\0"):
            raise OSError(errno.EILSEQ, "saved as UTF-16; save the file as UTF-8", path)
        lines = (content if file.lines else content.removeprefix(jsonl.BOM)).split(b"\n")
        for number, line in enumerate(lines, file.lines + 1):
            entry = entry_on(line, data_dir, self._parse) if line else None
            if entry is not None:
                file.entries.setdefault(entry.id, entry)
            elif line.strip():
                file.skipped.append(f"{path}:{number}: {_fault(line)}")
        file.lines += len(lines) - 1
        file.size += len(content)
        file.end, file.status = (file.end + content[-_END_BYTES:])[-_END_BYTES:], status
        return file


class _QueueFile:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.skipped: list[str] = []
        self.lines = self.size = 0
        self.end = b""
        self.status: os.stat_result | None = None

    def is_the_start_of(self, stream: BinaryIO, status: os.stat_result) -> bool:
        """If so, the stream is left where the new part starts."""
        if not (self.status and self.end.endswith(b"\n") and status.st_ino == self.status.st_ino):
            return False
        if status.st_size == self.size and status.st_mtime_ns != self.status.st_mtime_ns:
            return False
        stream.seek(self.size - len(self.end))
        return stream.read(len(self.end)) == self.end


def read(data_dirs: Iterable[str]) -> QueueListing:
    return QueueReader().read(data_dirs)


def stamps(named_dirs: list[str] | None) -> dict[str, tuple[int, int]]:
    """What changes whenever an entry or a live retro does."""
    names = (QUEUE, DONE, metrics.NAME)
    files = (os.path.join(each, name) for each in paths.data_dirs(named_dirs) for name in names)
    return {file: disk.stamp(file) for file in files}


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
