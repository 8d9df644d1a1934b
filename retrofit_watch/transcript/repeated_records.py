"""A compaction can append old records again, with their old ids. Each must count once."""

from __future__ import annotations

from retrofit_watch.system import disk
from retrofit_watch.system.jsonl import text
from retrofit_watch.transcript.records import may_nest_records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

MAX_SEARCHED_BYTES = 64 << 20  # in vain; after that, it is the clock that went back

_KEY = b'"uuid":'


class RepeatedRecords:
    """Remembers the records after `offset`. Those before it are looked up in the file.

    That takes time, so it is done only for a record that is no newer than `latest`, the newest of
    them. The hook thus carries one timestamp from Stop to Stop, and no list of ids.
    """

    def __init__(self, path: str, offset: int = 0, latest: str = "") -> None:
        self.latest = latest
        self._path, self._offset, self._floor = path, offset, latest
        self._seen: set[int] = set()
        self._searched = 0

    def go_on_from(self, earlier: RepeatedRecords) -> None:
        """Count another file's records as seen: a subagent's file can repeat its parent's."""
        self._seen = earlier._seen

    def pass_over(self, line: bytes) -> None:
        """Remember a line that is not parsed. One that nests records has the ids of others."""
        at = line.rfind(_KEY) + len(_KEY)
        if at >= len(_KEY) and not may_nest_records(line):
            uuid = line[at : at + 100].partition(b'"')[2].partition(b'"')[0]
            self._seen.add(hash(uuid.decode("latin-1")))

    def has_seen(self, record: Json) -> bool:
        uuid, timestamp = text(record, "uuid"), text(record, "timestamp")
        if not uuid:
            return False
        if hash(uuid) in self._seen:
            return True
        self._seen.add(hash(uuid))
        if timestamp > self.latest:
            self.latest = timestamp
        return bool(self._offset and timestamp <= self._floor and self._came_before(uuid))

    def _came_before(self, uuid: str) -> bool:
        if self._searched > MAX_SEARCHED_BYTES or not uuid.isascii():
            return False
        import mmap

        with disk.open_regular(self._path) as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            quoted, end = f'"{uuid}"'.encode(), self._offset
            while (end := content.rfind(quoted, 0, end)) != -1:
                if content[max(0, end - 10) : end].rstrip().endswith(_KEY):  # not `parentUuid`
                    return True
        self._searched += self._offset
        return False
