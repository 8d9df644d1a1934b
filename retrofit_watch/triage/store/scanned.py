"""The memo of `scan`, which spares it the transcripts that it has read before."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import jsonl
from retrofit_watch.triage.store.database import Database, StoreFault


class Memo:
    """What was found in each transcript, for as long as its conditions stay the same."""

    def __init__(self, db: Database, lock: AbstractContextManager[object]) -> None:
        self._db, self._lock = db, lock
        with lock:
            self._found = {row[0]: row[1:] for row in db.run("SELECT * FROM scanned")}

    def recall(
        self, transcript: str, conditions: str, read: Callable[[], Entry | None]
    ) -> Entry | None:
        remembered, line = self._found.get(transcript, (None, None))
        if remembered == conditions:
            return Entry(jsonl.parse(line.encode()) or {}) if line else None
        entry = read()
        with suppress(StoreFault), self._lock, self._db.writing():  # it only saves time
            self._db.insert(
                "scanned", [(transcript, conditions, entry and json.dumps(entry.record))]
            )
        return entry

    def forget_the_gone(self) -> None:
        gone = [transcript for transcript in self._found if not os.path.exists(transcript)]
        with suppress(StoreFault), self._lock, self._db.writing():
            for transcript in gone:
                self._db.run("DELETE FROM scanned WHERE transcript = ?", transcript)
