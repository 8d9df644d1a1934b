"""Caches the rows of the skill list until any file that a row came from is written.

Checking the cache only looks at each file's time, and needs neither the store nor the service.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from retrofit_watch import queue
from retrofit_watch.system import disk, paths
from retrofit_watch.system.jsonl import Json
from retrofit_watch.transcript import files
from retrofit_watch.triage.store import cache

if TYPE_CHECKING:
    from retrofit_watch.triage.service import Triage

# Each order sorts by this field of a row, the greatest first. Rows are already in order of need.
ORDERS = {"need": "", "failing": "failing", "tokens": "median_tokens", "last": "last_run"}

_CACHE_NAME = "skills"
_PLUGIN_FILES = ("installed_plugins.json", "known_marketplaces.json")


class CachedSkillList:
    """The cached rows of the skill list, valid for the files as they were when this was made.

    Make it before anything is read, so that whatever is written meanwhile invalidates the rows.
    """

    def __init__(self, named_dirs: list[str] | None) -> None:
        settings_files = [paths.config_file()]
        for root in paths.plugin_dirs():
            settings_files += [os.path.join(root, name) for name in _PLUGIN_FILES]
        stamps = {path: disk.stamp(path) for path in settings_files}
        surroundings = (os.path.realpath(os.curdir), os.environ.get("PATH"))
        self._key = repr((surroundings, stamps, queue.stamps(named_dirs), files.all_stamps()))

    def get(self) -> list[Json] | None:
        """Return the cached rows, or None if there are none or they are out of date."""
        rows: list[Json] | None = cache.get(_CACHE_NAME, self._key)
        return rows

    def put(self, rows: list[Json], triage: Triage) -> None:
        """Cache the rows, unless something went wrong while they were computed.

        A file that could not be read may become readable with no change to its time.
        """
        if triage.board.is_partly_unread or triage.store_fault or triage.notices:
            return
        cache.put_from_git(_CACHE_NAME, self._key, rows, triage.stamps())
