"""What is known of how skills changed: their versions, today's files, and git."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.skills import history
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import disk
from retrofit_watch.triage.index import Index
from retrofit_watch.triage.lineage import Lineage


class Past:
    """It remembers its answers until a file that they depend on is written."""

    def __init__(self, index: Index) -> None:
        self.first_runs: dict[int, float] = {}
        self._index = index
        self._lineages: dict[str, tuple[object, Lineage]] = {}
        self._changed_at: dict[str, float] = {}
        self._stamps: dict[str, tuple[int, int]] = {}

    def has_news(self) -> bool:
        return any(disk.stamp(path) != stamp for path, stamp in list(self._stamps.items()))

    def forget(self) -> None:
        self._lineages, self._changed_at, self._stamps = {}, {}, {}

    def lineage(self, skill: Skill) -> Lineage:
        known = self._index.versions.of(skill.id)
        first_runs = [self.first_runs.get(each.id, each.first_run) for each in known]
        location = self._index.catalog.locate(skill)
        if self._lineages.get(skill.id, (None,))[0] != (first_runs, location):
            versions = [replace(each, first_run=at) for each, at in zip(known, first_runs)]
            self._lineages[skill.id] = (
                (first_runs, location),
                Lineage(versions, location, self.depend_on),
            )
        return self._lineages[skill.id][1]

    def changed_at(self, path: str) -> float:
        if path not in self._changed_at:
            self.depend_on(path)
            self._changed_at[path] = history.changed_at(path)
        return self._changed_at[path]

    def depend_on(self, path: str) -> None:
        if path not in self._stamps:
            for each in history.signs_of_change(path):
                self._stamps.setdefault(each, disk.stamp(each))
