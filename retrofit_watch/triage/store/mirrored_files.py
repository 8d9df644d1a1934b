"""Keeps the store as two files with the same content, and restores a damaged one from the other."""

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

SET_ASIDE = ".damaged-"  # in the name of a damaged file that is kept


class StoreFiles:
    """The store's main file and its copy. To read or write them, hold the store's lock."""

    def __init__(self, data_dirs: list[str] | None) -> None:
        self.paths = paths.store_files()
        self.notices: list[str] = []  # what was restored, or could not be
        self.fault = ""  # why a file that needs restoring has not been restored
        self._data_dirs = data_dirs
        self._revision = -1
        self.stamps: dict[str, tuple[int, int]] = {}  # each file's stamp, as we last saw it

    @property
    def has_news(self) -> bool:
        """Whether a file's size or time has changed. It opens no file, so any thread may ask."""
        return self.stamps != self._read_stamps()

    @property
    def is_behind(self) -> bool:
        """Whether the files have been written since this process last read or wrote them."""
        # Two writes can fall within one tick of the files' clock, so the stamps are not enough.
        return self.has_news or database.revision(self.paths[0]) > self._revision

    def forget(self) -> None:
        """Forget the files' stamps, so that the store reads the files again."""
        self.stamps = {}

    def read(self) -> Rows:
        """Check both files, restore or migrate them if they need it, and return every document."""
        self.stamps = self._read_stamps()
        self.fault = ""
        main, copy = (database.read(path) for path in self.paths)
        for file in (main, copy):
            if file.format > FORMAT:
                name = paths.abbreviate(file.path)
                raise StoreFault(f"{name} was written by a newer retrofit-watch; upgrade to use it")
        best = max(main, copy, key=lambda file: (file.is_sound, file.revision))
        rows = best.rows if best.is_sound else {**copy.rows, **main.rows}
        self._revision = max(0, best.revision)

        is_old = any(0 < file.format < FORMAT for file in (main, copy))
        migration = migrations.run(main, rows, self._data_dirs, is_old)
        for notice in migration.notices:
            if notice not in self.notices:
                self.notices.append(notice)
        has_changed = is_old or migration.rows != rows
        revision = self._revision + 1 if has_changed else self._revision

        try:
            for file in (copy, main):
                is_current = file.is_sound and file.revision == best.revision
                if not (is_current or (file is main and migration.has_whole_main)):
                    self._report_and_set_aside(file, best)
                if has_changed or not is_current:
                    database.rebuild(file.path, migration.rows, revision)
            migration.remove_files()
        except (StoreFault, OSError) as error:
            self.fault = disk.explain(error)
        self._revision = revision
        self.stamps = self._read_stamps()
        return migration.rows

    def write(self, changes: Mapping[Name, bytes | None]) -> None:
        """Write changes to the main file, and then to the copy. None deletes a document."""
        if self.fault:
            self.forget()  # The next read will try again to restore the file.
            raise StoreFault(self.fault)
        database.write(self.paths[0], changes, self._revision + 1)
        self._revision += 1
        self.forget()
        # The changes are saved by now. If the copy cannot be written, the next read restores it.
        with suppress(StoreFault):
            database.write(self.paths[1], changes, self._revision)
            self.stamps = self._read_stamps()

    def _read_stamps(self) -> dict[str, tuple[int, int]]:
        """Return the size and time of each file, by its path."""
        return {path: disk.stamp(path) for path in self.paths}

    def _report_and_set_aside(self, file: DatabaseContent, best: DatabaseContent) -> None:
        """Note what was wrong with a file, and keep it if it may hold what the best does not."""
        name = paths.abbreviate(file.path)
        exists = os.path.lexists(file.path)
        if file.is_sound:
            state = "was out of date"
        elif exists:
            state = "was damaged"
        else:
            state = "was missing"
        if best.is_sound and best.rows:
            restored = _describe_rows(best.rows)
            self.notices.append(
                f"{name} {state}; restored {restored} from {paths.base_name(best.path)}"
            )
        # A sound file that is one write behind was left so by a process that died between the two.
        is_redundant = file.revision == best.revision - 1 if file.is_sound else best.is_sound
        if exists and not is_redundant:
            kept = f"{file.path}{SET_ASIDE}{time.strftime('%Y%m%d')}-{os.urandom(3).hex()}"
            shutil.copy(file.path, kept)
            saved = "" if best.is_sound else f"; saved {_describe_rows(file.rows)} from it"
            self.notices.append(f"{name} {state}, and is kept as {paths.base_name(kept)}{saved}")


def list_damaged_files() -> list[str]:
    """List the paths of the damaged files that have been kept."""
    return [path for path in paths.children(paths.store_dir()) if SET_ASIDE in path]


def _describe_rows(rows: Rows) -> str:
    """Say in words how many decisions and sessions the rows hold."""
    tables = [table for table, _ in rows]
    decisions = tables.count("decisions") + tables.count("finished")
    return f"{count(decisions, 'decision')} and {count(tables.count('sessions'), 'session')}"
