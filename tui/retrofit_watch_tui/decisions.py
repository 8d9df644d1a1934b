"""What the user has said about patterns. Entries have their verdicts in `done.jsonl`."""

from typing import Any

from retrofit_watch.system import disk
from retrofit_watch.system.lock import locked
from retrofit_watch_tui.store import Store

NAME = "decisions.json"
LOCK_SECONDS = 2.0

# (table, key) -> the new value, or None to delete it.
Changes = dict[tuple[str, str], Any]

_TABLES = {
    "decided": {str: {str: (str, type(None))}},
    "lessons": {str: {"ts": int, "last_seen": int, "versions": [str]}},
    "muted": {str: {"skill": str, "title": str}},
}


class Decisions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.path = str(store.folder / NAME)
        # entry id -> pattern -> outcome, for entries that other patterns keep pending
        self.decided: dict[str, dict[str, str | None]] = {}
        # pattern -> when it taught a lesson, and what the skill was like then
        self.lessons: dict[str, dict[str, Any]] = {}
        # pattern -> how to list it when no entry has it
        self.muted: dict[str, dict[str, str]] = {}

    def reload(self) -> None:
        saved = self._store.read(NAME, _TABLES) or {}
        for table in _TABLES:
            setattr(self, table, saved.get(table, {}))

    def apply(self, changes: Changes) -> Changes:
        """Make the changes, on top of any by another process. Returns those that reverse them."""
        if not changes:
            return {}
        disk.make_private_dir(str(self._store.folder))
        with locked(self.path + ".lock", LOCK_SECONDS):
            self.reload()
            tables = {table: dict(getattr(self, table)) for table in _TABLES}
            reverse = {(table, key): tables[table].pop(key, None) for table, key in changes}
            for (table, key), value in changes.items():
                if value is not None:
                    tables[table][key] = value
            self._store.write(NAME, tables, durable=True)
            self.reload()
        return reverse
