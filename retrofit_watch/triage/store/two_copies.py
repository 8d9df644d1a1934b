"""The store is two files with the same content. Whichever is damaged is restored from the other."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress

from retrofit_watch.system import disk, paths
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.store import database, migrations
from retrofit_watch.triage.store.database import FORMAT, DatabaseContent, Name, Rows, StoreFault

SET_ASIDE = ".damaged-"


class StoreFiles:
    """Callers hold the store's lock."""

    def __init__(self, data_dirs: list[str] | None) -> None:
        self.paths = paths.store_files()
        self.notices: list[str] = []  # what was restored, or could not be
        self.fault = ""  # why a file that needs restoring has not been
        self._data_dirs = data_dirs
        self._revision = -1
        self.stamps: dict[str, tuple[int, int]] = {}  # of the files, as we last saw them

    @property
    def has_news(self) -> bool:
        """By the files' times alone, so any thread may ask."""
        return self.stamps != self._look()

    @property
    def is_behind(self) -> bool:
        """Two writes can fall in one tick of the files' clock."""
        return self.has_news or database.revision(self.paths[0]) > self._revision

    def forget(self) -> None:
        self.stamps = {}

    def read(self) -> Rows:
        """Check both files, mend what needs it, and return every document."""
        self.stamps, self.fault = self._look(), ""
        main, copy = files = list(map(database.read, self.paths))
        if newer := [each.path for each in files if each.format > FORMAT]:
            name = paths.abbreviate(newer[0])
            raise StoreFault(f"{name} was written by a newer retrofit-watch; upgrade to use it")
        best = max(files, key=lambda each: (each.is_sound, each.revision))
        rows = best.rows if best.is_sound else {**copy.rows, **main.rows}
        self._revision = max(0, best.revision)
        is_old = any(0 < each.format < FORMAT for each in files)
        older = migrations.run(main, rows, self._data_dirs, is_old)
        self.notices += (each for each in older.notices if each not in self.notices)
        has_changed = is_old or older.rows != rows
        revision = self._revision + has_changed
        try:
            for file in (copy, main):
                is_current = file.is_sound and file.revision == best.revision
                if not (is_current or (file is main and older.has_whole_main)):
                    self._explain(file, best)
                if has_changed or not is_current:
                    database.rebuild(file.path, older.rows, revision)
            older.remove_files()
        except (StoreFault, OSError) as error:
            self.fault = disk.explain(error)
        self._revision, self.stamps = revision, self._look()
        return older.rows

    def write(self, changes: Mapping[Name, bytes | None]) -> None:
        if self.fault:
            self.forget()  # so that the next look tries again
            raise StoreFault(self.fault)
        database.write(self.paths[0], changes, self._revision + 1)
        self._revision += 1
        self.forget()
        with suppress(StoreFault):  # it is written, and the next look restores the copy
            database.write(self.paths[1], changes, self._revision)
            self.stamps = self._look()

    def _look(self) -> dict[str, tuple[int, int]]:
        return {path: disk.stamp(path) for path in self.paths}

    def _explain(self, file: DatabaseContent, best: DatabaseContent) -> None:
        """Say what was wrong with a file, and keep it if it may hold what the other does not."""
        name, exists = paths.abbreviate(file.path), os.path.lexists(file.path)
        state = "was out of date" if file.is_sound else "was damaged" if exists else "was missing"
        if best.is_sound and best.rows:
            held = _contents(best.rows)
            self.notices.append(
                f"{name} {state}; restored {held} from {paths.base_name(best.path)}"
            )
        # One that is a write behind was only left so by a process that died between the two.
        is_spent = file.revision == best.revision - 1 if file.is_sound else best.is_sound
        if exists and not is_spent:
            kept = f"{file.path}{SET_ASIDE}{time.strftime('%Y%m%d')}-{os.urandom(3).hex()}"
            shutil.copy(file.path, kept)
            saved = "" if best.is_sound else f"; saved {_contents(file.rows)} from it"
            self.notices.append(f"{name} {state}, and is kept as {paths.base_name(kept)}{saved}")


def set_aside() -> list[str]:
    return [each for each in paths.children(paths.store_dir()) if SET_ASIDE in each]


def _contents(rows: Rows) -> str:
    tables = [table for table, _ in rows]
    decisions = tables.count("decisions") + tables.count("finished")
    return f"{count(decisions, 'decision')} and {count(tables.count('sessions'), 'session')}"
