"""What earlier releases stored, as today's documents. No other code knows those formats."""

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

FORMAT_2 = 1  # as its `PRAGMA user_version` has it


@dataclass
class MigrationResult:
    rows: Rows  # all of the store's
    has_whole_main: bool = False  # all of the old `triage.db` is in them
    spent: list[str] = field(default_factory=list)  # files and folders that they replace
    notices: list[str] = field(default_factory=list)

    def remove_files(self) -> None:
        for path in self.spent:
            disk.remove(path)
            with suppress(OSError):
                os.rmdir(path)


def run(
    main: DatabaseContent, rows: Rows, data_dirs: list[str] | None, is_old: bool
) -> MigrationResult:
    """It writes nothing, so a process that is killed before the store has the rows loses none."""
    found, folder = MigrationResult(rows), _format_1_folder()
    has_format_1 = any(
        os.path.exists(f"{folder}/{name}") for name in ("decisions.json", "evidence")
    )
    if not (is_old or has_format_1):
        return found
    from retrofit_watch.triage.store.migrations import format1, format2, format3, keyed_decisions

    documents: dict[str, dict[str, Json]] = defaultdict(dict)
    keyed: list[keyed_decisions.KeyedDecision] = []
    if main.format == FORMAT_2:
        found.has_whole_main = format2.read(main.path, documents, keyed)
    for (table, key), body in rows.items():
        documents[table][key] = json.loads(body)
    entries = keyed_decisions.entries(data_dirs)
    if has_format_1:
        found.spent, found.notices = format1.read(folder, entries, documents, keyed)
    keyed_decisions.attach(keyed, entries, documents)
    format3.upgrade_store(documents)
    found.rows = {
        (table, key): jsonl.dump(document)
        for table, named in documents.items()
        for key, document in named.items()
    }
    return found


def _format_1_folder() -> str:
    """Where the TUI of 1.0 kept its files."""
    root = os.environ.get("XDG_DATA_HOME", "").strip() or "~/.local/share"
    if sys.platform == "win32":
        root = os.environ.get("LOCALAPPDATA", "~/AppData/Local")
    elif sys.platform == "darwin" and not os.path.isdir(f"{root}/retrofit-watch"):
        root = "~/Library/Application Support"
    return os.path.expanduser(os.path.join(root, "retrofit-watch"))
