"""Streams a transcript's events in bounded memory, from any line boundary."""

from __future__ import annotations

from retrofit_watch.system import disk, jsonl
from retrofit_watch.transcript import records
from retrofit_watch.transcript.repeated_records import RepeatedRecords

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

    from retrofit_watch.system.jsonl import Json, Parser
    from retrofit_watch.transcript.events import Event

MAX_LINE_BYTES = 16 << 20
_LINE_FEED = ord("\n")


class TranscriptReader:
    """An iterable of a transcript's events. `line` and `offset` follow the latest event's record.

    `wanted` sees each line first, and a line that it rejects is not parsed. It may also pause the
    reading, or stop it by raising: `offset` then still marks the first line left unread.
    """

    def __init__(
        self,
        path: str,
        *,
        offset: int = 0,
        parse: Parser = jsonl.parse,
        wanted: Callable[[bytes], bool] | None = None,
        in_subagent: bool = False,
        leave_unfinished: bool = False,
        latest: str = "",
        opener: Callable[[str], BinaryIO] = disk.open_regular,
        events_of: Callable[[Json, bool], list[Event]] = records.events_of,
    ) -> None:
        self.path = path
        self.offset = offset
        self.line = 0
        self.skipped = 0  # the number of lines that were malformed or too long
        self.repeats = RepeatedRecords(path, offset, latest)
        self._opener = opener
        self._parse = parse
        self._events_of = events_of
        self._wanted = wanted
        self._in_subagent = in_subagent
        self._leave_unfinished = leave_unfinished

    def __iter__(self) -> Iterator[Event]:
        # The loop runs for every line, and locals are quicker to read than attributes.
        parse = self._parse
        wanted = self._wanted
        in_subagent = self._in_subagent
        events_of = self._events_of
        has_seen = self.repeats.has_seen
        remember_unparsed = self.repeats.remember_unparsed
        with self._opener(self.path) as file:
            file.seek(self.offset)
            # Only LF ends a line: the text holds raw U+2028 and U+0085.
            while line := file.readline(MAX_LINE_BYTES + 1):
                if line[-1] != _LINE_FEED:
                    if len(line) > MAX_LINE_BYTES:
                        self._skip_oversized_line(file)
                        continue
                    if self._leave_unfinished:
                        return
                is_wanted = wanted is None or wanted(line)
                self.offset += len(line)
                self.line += 1
                if not is_wanted:
                    remember_unparsed(line)
                elif (record := parse(line)) is not None:
                    if (events := events_of(record, in_subagent)) and not has_seen(record):
                        yield from events
                elif line.removeprefix(jsonl.BOM).strip():
                    self.skipped += 1

    def _skip_oversized_line(self, file: BinaryIO) -> None:
        """Skip the rest of an oversized line without holding it in memory."""
        self.line += 1
        self.skipped += 1
        while piece := file.readline(1 << 20):
            if self._wanted:
                self._wanted(b"")  # This lets the caller pause or stop.
            if piece[-1] == _LINE_FEED:
                self.offset = file.tell()
                return
