"""Lists the entries. An entry is pending when the queue has it and `done.jsonl` does not."""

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
_TAIL_BYTES = 4096


class QueueListing:
    """The entries of some data directories, with messages about what could not be read."""

    def __init__(self) -> None:
        self.pending: list[Entry] = []
        self.finished: list[Entry] = []
        self.skipped: list[str] = []  # a message for each line that is not an entry
        self.unreadable: list[str] = []  # a message for each file that could not be read

    @property
    def entries(self) -> list[Entry]:
        return self.pending + self.finished

    def changes_since(self, earlier: QueueListing) -> tuple[set[Entry], set[Entry]]:
        """Return the entries that are new, and those that are gone, since an earlier read."""
        # The finished list is long and has usually only grown, so its unchanged start is skipped.
        unchanged = len(earlier.finished)
        if self.finished[:unchanged] != earlier.finished:
            unchanged = 0
        current = {*self.pending, *self.finished[unchanged:]}
        previous = {*earlier.pending, *earlier.finished[unchanged:]}
        return current - previous, previous - current

    def require_complete(self) -> QueueListing:
        """Return this listing, or raise `UserError` if a file could not be read.

        A listing that silently lacked some entries would mislead.
        """
        if self.unreadable:
            raise UserError("; ".join(self.unreadable))
        return self


class QueueReader:
    """A reader for repeated use, which parses only the new end of a file that has grown."""

    def __init__(self, parse: Parser = jsonl.parse) -> None:
        self._parse = parse
        self._files: dict[str, _QueueFile] = {}

    def read(self, data_dirs: Iterable[str]) -> QueueListing:
        """List the pending and finished entries of the data directories."""
        listing = QueueListing()
        entries_by_file: dict[str, dict[str, Entry]] = {QUEUE: {}, DONE: {}}
        for data_dir in data_dirs:
            for name in entries_by_file:
                path = os.path.join(data_dir, name)
                try:
                    file = self._read_file(path, data_dir)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    listing.unreadable.append(disk.explain(error))
                    continue
                self._files[path] = file
                listing.skipped += file.skipped
                # If two entries share an id, the first keeps both its place and its value.
                earlier = entries_by_file[name]
                entries_by_file[name] = (
                    {**earlier, **file.entries, **earlier} if earlier else file.entries
                )
        listing.pending = [
            entry
            for entry in entries_by_file[QUEUE].values()
            if entry.id not in entries_by_file[DONE]
        ]
        listing.finished = list(entries_by_file[DONE].values())
        return listing

    def _read_file(self, path: str, data_dir: str) -> _QueueFile:
        """Return a file's entries, parsing only the new lines if it has merely grown."""
        file = self._files.pop(path, None)
        with disk.open_regular(path) as stream:
            status = os.fstat(stream.fileno())
            if file is None or not file.seek_to_new_part(stream, status):
                file = _QueueFile()
                stream.seek(0)
            content = stream.read()
        text = content
        if file.line_count == 0:
            if b"\0" in content[:4] and content[:4].strip(b"\0"):
                raise OSError(errno.EILSEQ, "saved as UTF-16; save the file as UTF-8", path)
            text = content.removeprefix(jsonl.BOM)
        lines = text.split(b"\n")
        for number, line in enumerate(lines, file.line_count + 1):
            entry = parse_entry(line, data_dir, self._parse) if line else None
            if entry is not None:
                file.entries.setdefault(entry.id, entry)
            elif line.strip():
                file.skipped.append(f"{path}:{number}: {_explain_bad_line(line)}")
        file.line_count += len(lines) - 1
        file.size += len(content)
        file.tail = (file.tail + content[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        file.status = status
        return file


class _QueueFile:
    """The part of a `queue.jsonl` or `done.jsonl` that has been read so far."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}  # by id
        self.skipped: list[str] = []  # a message for each line that is not an entry
        self.line_count = 0
        self.size = 0  # how many bytes have been read
        self.tail = b""  # the last bytes read, by which a rewritten file is noticed
        self.status: os.stat_result | None = None  # the file's status at the last read

    def seek_to_new_part(self, stream: BinaryIO, status: os.stat_result) -> bool:
        """Move the stream past what was read. Return False if the file must be read anew."""
        if not (self.status and self.tail.endswith(b"\n") and status.st_ino == self.status.st_ino):
            return False
        if status.st_size == self.size and status.st_mtime_ns != self.status.st_mtime_ns:
            return False
        stream.seek(self.size - len(self.tail))
        return stream.read(len(self.tail)) == self.tail


def read(data_dirs: Iterable[str]) -> QueueListing:
    """List the pending and finished entries of the data directories, reading each file whole."""
    return QueueReader().read(data_dirs)


def stamps(named_dirs: list[str] | None) -> dict[str, tuple[int, int]]:
    """Return the size and modification time of each queue, done and metrics file, by path.

    The result changes whenever an entry or a live retro does.
    """
    stamps_by_path = {}
    for data_dir in paths.data_dirs(named_dirs):
        for name in (QUEUE, DONE, metrics.NAME):
            path = os.path.join(data_dir, name)
            stamps_by_path[path] = disk.stamp(path)
    return stamps_by_path


def parse_entry(line: bytes, data_dir: str = "", parse: Parser = jsonl.parse) -> Entry | None:
    """Return the entry on a line, or None unless it is a UTF-8 JSON object with an id."""
    entry = Entry(parse(line) or {}, data_dir)
    return entry if entry.id and _is_utf8(line) else None


def _explain_bad_line(line: bytes) -> str:
    """Explain why a line is not an entry."""
    if not _is_utf8(line) or b"\0" in line:
        return "not UTF-8; save the file as UTF-8"
    return "not a JSON object on one line" if jsonl.parse(line) is None else 'no "id" string'


def _is_utf8(line: bytes) -> bool:
    """Tell whether a line is valid UTF-8.

    A stray byte in a transcript is replaced, but in an entry that would name another file.
    """
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True
