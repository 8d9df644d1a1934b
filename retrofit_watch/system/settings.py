"""Claude Code's own settings, which any of several files can hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from retrofit_watch.system import jsonl, paths

DEFAULT_RETENTION_DAYS = 30

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


class Setting(NamedTuple):
    value: Any
    file: str
    is_a_projects: bool = False

    @property
    def is_managed(self) -> bool:
        return self.file.startswith(_MANAGED)


def given(key: str, project: str = "") -> Iterator[Setting]:
    """Its value in each file that has it, the one in force first."""
    drop_ins = paths.children(os.path.join(_MANAGED, "managed-settings.d"))
    files = [path for path in reversed(drop_ins) if path.endswith(".json")]
    files.append(os.path.join(_MANAGED, "managed-settings.json"))
    users = os.path.join(paths.config_dir(), "settings.json")
    own = [os.path.join(project, ".claude", f"settings{each}.json") for each in (".local", "")]
    for file in (*files, *own * os.path.isabs(project), users):
        document = jsonl.read_object(file)
        if key in document:
            yield Setting(document[key], file, file in own and file != users)


def retention_days(project: str = "") -> int:
    """How long transcripts last. A start in any folder cleans up all, so the shorter counts."""
    found = (next(given("cleanupPeriodDays", each), None) for each in ("", project))
    days = (jsonl.number({"": each.value}, "") if each else 0 for each in found)
    return min(each or DEFAULT_RETENTION_DAYS for each in days)
