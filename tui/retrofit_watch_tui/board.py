"""The pending and finished entries, kept in step with the files, and the undo stack."""

import os
import time
from collections.abc import Callable, Sequence

from retrofit_watch import paths, queue, storage
from retrofit_watch.entry import Entry
from retrofit_watch.masking import safe_line
from retrofit_watch_tui import fastjson
from retrofit_watch_tui.item import Item

LOCK_SECONDS = 2.0


class Board:
    def __init__(
        self, named_dirs: list[str] | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.named_dirs = named_dirs
        self.clock = clock
        self.data_dirs: list[str] = []
        self.pending: dict[str, Item] = {}
        self.finished: dict[str, Item] = {}
        self.faults: list[str] = []  # files and lines that could not be read
        self._stamps: object = None
        self._undo: list[list[str]] = []

    def refresh(self) -> bool:
        """Read the files again if they changed, and say whether they had."""
        self.data_dirs = paths.data_dirs(self.named_dirs)
        files = [
            os.path.join(d, name) for d in self.data_dirs for name in (queue.QUEUE, queue.DONE)
        ]
        stamps = {file: storage.stamp(file) for file in files}
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        listing = queue.read(self.data_dirs, fastjson.parse)
        known = {**self.finished, **self.pending}
        self.pending = {entry.id: _item(entry, known) for entry in listing.pending}
        self.finished = {entry.id: _item(entry, known) for entry in listing.finished}
        self.faults = [safe_line(fault, 400) for fault in listing.skipped]
        return True

    def finish(self, items: Sequence[Item], outcome: str | None) -> int:
        ids = [item.entry.id for item in items]
        found = queue.finish(self.data_dirs, ids, outcome, self.clock(), LOCK_SECONDS)
        if found:
            self._undo.append([each for each in ids if each in found])
        self.refresh()
        return len(found)

    def undo(self) -> list[str] | None:
        """Take back the last decision, and return the ids that it had finished."""
        if not self._undo:
            return None
        queue.restore(self.data_dirs, self._undo[-1], LOCK_SECONDS)
        self.refresh()
        return self._undo.pop()


def _item(entry: Entry, known: dict[str, Item]) -> Item:
    item = known.get(entry.id) or Item(entry)
    item.entry = entry
    return item
