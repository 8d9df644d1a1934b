"""Converts what earlier releases stored to today's documents. No other code knows old formats."""

from __future__ import annotations

import json
import os
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.store.database import DatabaseContent, Rows

FORMAT_2 = 1  # the `PRAGMA user_version` of a file in format 2


@dataclass
class MigrationResult:
    """The store's documents after a migration, and the old files that they replace."""

    rows: Rows  # all of the store's documents
    has_whole_main: bool = False  # whether all of the old `triage.db` is in the rows
    spent: list[str] = field(default_factory=list)  # the files and folders that the rows replace
    notices: list[str] = field(default_factory=list)

    def remove_files(self) -> None:
        """Remove the old files that the rows replace, and the old folders that are then empty."""
        for path in self.spent:
            disk.remove(path)
            with suppress(OSError):
                os.rmdir(path)


def run(
    main: DatabaseContent, rows: Rows, data_dirs: list[str] | None, is_old: bool
) -> MigrationResult:
    """Return the rows in today's format, together with all that earlier releases left on disk.

    It writes nothing, so a process that is killed before the store has the rows loses none.
    """
    result = MigrationResult(rows)
    folder = _find_format_1_folder()
    has_format_1 = any(
        os.path.exists(f"{folder}/{name}") for name in ("decisions.json", "evidence")
    )
    if not (is_old or has_format_1):
        return result
    from retrofit_watch.triage.store.migrations import format1, format2, format3, keyed_decisions

    documents: dict[str, dict[str, Json]] = defaultdict(dict)
    keyed: list[keyed_decisions.KeyedDecision] = []
    if main.format == FORMAT_2:
        result.has_whole_main = format2.read(main.path, documents, keyed)
    for (table, key), body in rows.items():
        documents[table][key] = json.loads(body)
    entries = keyed_decisions.read_entries(data_dirs)
    if has_format_1:
        result.spent, result.notices = format1.read(folder, entries, documents, keyed)
    keyed_decisions.attach(keyed, entries, documents)
    format3.upgrade_store(documents)
    result.rows = {
        (table, key): jsonl.dump(document)
        for table, by_key in documents.items()
        for key, document in by_key.items()
    }
    return result


def _find_format_1_folder() -> str:
    """Return the folder in which the TUI of release 1.0 kept its files."""
    root = os.environ.get("XDG_DATA_HOME", "").strip() or "~/.local/share"
    if sys.platform == "win32":
        root = os.environ.get("LOCALAPPDATA", "~/AppData/Local")
    elif sys.platform == "darwin" and not os.path.isdir(f"{root}/retrofit-watch"):
        root = "~/Library/Application Support"
    return os.path.expanduser(os.path.join(root, "retrofit-watch"))
