"""The list of skills as rows, kept until any file that a row came from is written.

Telling that none was takes a look at each file's time, and needs neither the store nor the service.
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

# The field of a row that each order goes by, the greatest first. The rows come in order of need.
ORDERS = {"need": "", "failing": "failing", "tokens": "median_tokens", "last": "last_run"}

_NAME = "skills"
_OF_PLUGINS = ("installed_plugins.json", "known_marketplaces.json")


class CachedSkillList:
    """Make it before anything is read, so that what is written meanwhile counts as news."""

    def __init__(self, named_dirs: list[str] | None) -> None:
        listed = [os.path.join(root, name) for root in paths.plugin_dirs() for name in _OF_PLUGINS]
        stamps = {path: disk.stamp(path) for path in (paths.config_file(), *listed)}
        surroundings = os.path.realpath(os.curdir), os.environ.get("PATH")
        self._question = repr((surroundings, stamps, queue.stamps(named_dirs), files.all_stamps()))

    def get(self) -> list[Json] | None:
        rows: list[Json] | None = cache.get(_NAME, self._question)
        return rows

    def put(self, rows: list[Json], triage: Triage) -> None:
        """What could not be read may become readable with no change of its time."""
        board = triage.board
        is_partial = any(each.trouble for each in board.transcripts.values()) or any(
            each.unreadable for each in board.sessions.values()
        )
        if not (is_partial or triage.store_fault or triage.notices):
            cache.put_from_git(_NAME, self._question, rows, triage.stamps())
