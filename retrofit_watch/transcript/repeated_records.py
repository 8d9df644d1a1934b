"""Detects the old records that a compaction appends again, so that each counts only once."""

from __future__ import annotations

from retrofit_watch.system import disk
from retrofit_watch.system.jsonl import text
from retrofit_watch.transcript.records import may_nest_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

# Once this much has been searched in vain, old timestamps mean only that the clock went back.
MAX_SEARCHED_BYTES = 64 << 20

_UUID_KEY = b'"uuid":'


class RepeatedRecords:
    """Remembers the ids of the records after `offset`, and looks up earlier ones in the file.

    A look-up takes time, so it is done only for a record that is no newer than `latest`, the newest
    timestamp before `offset`. The hook thus carries one timestamp from Stop to Stop, and no list of
    ids.
    """

    def __init__(self, path: str, offset: int = 0, latest: str = "") -> None:
        self.latest = latest
        self._path = path
        self._offset = offset
        self._latest_before_offset = latest
        self._seen: set[int] = set()  # the hashes of the records' ids
        self._searched_bytes = 0

    def share_seen_with(self, earlier: RepeatedRecords) -> None:
        """Count another file's records as seen: a subagent's file can repeat its parent's."""
        self._seen = earlier._seen

    def remember_unparsed(self, line: bytes) -> None:
        """Remember the id on a line that is not parsed.

        A line that nests records is left out, because it has the ids of other records.
        """
        start = line.rfind(_UUID_KEY) + len(_UUID_KEY)
        if start >= len(_UUID_KEY) and not may_nest_records(line):
            uuid = line[start : start + 100].partition(b'"')[2].partition(b'"')[0]
            self._seen.add(hash(uuid.decode("latin-1")))

    def has_seen(self, record: Json) -> bool:
        """Tell whether a record with the same id came earlier, and remember this one."""
        uuid = text(record, "uuid")
        timestamp = text(record, "timestamp")
        if not uuid:
            return False
        if hash(uuid) in self._seen:
            return True
        self._seen.add(hash(uuid))
        if timestamp > self.latest:
            self.latest = timestamp
        if not self._offset or timestamp > self._latest_before_offset:
            return False
        return self._is_before_offset(uuid)

    def _is_before_offset(self, uuid: str) -> bool:
        """Tell whether the file has a record with this id before `offset`."""
        if self._searched_bytes > MAX_SEARCHED_BYTES or not uuid.isascii():
            return False
        import mmap

        with disk.open_regular(self._path) as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            quoted = f'"{uuid}"'.encode()
            end = self._offset
            while (end := content.rfind(quoted, 0, end)) != -1:
                # The same id also appears as another record's `parentUuid`.
                if content[max(0, end - 10) : end].rstrip().endswith(_UUID_KEY):
                    return True
        self._searched_bytes += self._offset
        return False
