"""Reads Claude Code's own settings, which any of several files can hold."""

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
    """The value that one settings file gives to a key."""

    value: Any
    file: str
    is_from_project: bool = False  # whether the file is in a project's own `.claude` folder

    @property
    def is_managed(self) -> bool:
        """Whether the file is one that an administrator manages."""
        return self.file.startswith(_MANAGED)


def find_all(key: str, project: str = "") -> Iterator[Setting]:
    """Yield a key's value from each settings file that has it, starting with the one in force.

    A project's own files are read only if `project` is an absolute path.
    """
    drop_ins = paths.children(os.path.join(_MANAGED, "managed-settings.d"))
    managed_files = [path for path in reversed(drop_ins) if path.endswith(".json")]
    managed_files.append(os.path.join(_MANAGED, "managed-settings.json"))
    project_files = []
    if os.path.isabs(project):
        project_files.append(os.path.join(project, ".claude", "settings.local.json"))
        project_files.append(os.path.join(project, ".claude", "settings.json"))
    user_file = os.path.join(paths.config_dir(), "settings.json")
    for file in (*managed_files, *project_files, user_file):
        document = jsonl.read_object(file)
        if key in document:
            is_from_project = file in project_files and file != user_file
            yield Setting(document[key], file, is_from_project)


def retention_days(project: str = "") -> int:
    """Return how many days Claude Code keeps transcripts.

    Of the periods in force inside and outside the project, the shorter counts, because a start in
    any folder cleans up every project's transcripts.
    """
    periods = []
    for folder in ("", project):
        setting = next(find_all("cleanupPeriodDays", folder), None)
        days = jsonl.number({"days": setting.value}, "days") if setting else 0
        periods.append(days or DEFAULT_RETENTION_DAYS)
    return min(periods)
