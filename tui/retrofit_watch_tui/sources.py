"""Where a skill's source is today, and how it has changed."""

import os
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch.evidence.model import Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import plugins
from retrofit_watch.skills.watch import KIT_FINDINGS
from retrofit_watch.system import git, paths
from retrofit_watch_tui.repos import Commit, Repo


@dataclass(frozen=True)
class Source:
    folder: str
    file: str  # the one to edit
    is_copy: bool = False  # the client's copy of a plugin, which an update replaces

    @cached_property
    def repo(self) -> Repo | None:
        return None if self.is_copy else Repo.holding(self.folder)

    def commits_between(self, start: float, end: float | None = None) -> list[Commit] | None:
        """None where git cannot say."""
        return self.repo.commits_touching(self.folder, start, end) if self.repo else None


def locate(entry: Entry, point: Point | None) -> Source | None:
    """The source of the point's skill or, with no point, of the entry's first."""
    watches = [skill.watch for skill in entry.skills]
    if point and point.skill_folder:
        repos = [watch.repo for watch in watches if watch.repo]
        return _skill(point.skill_folder, [*repos, entry.repo])
    for watch in watches:
        if watch.repo and os.path.isabs(watch.repo) and (not point or point.skill == watch.label):
            if watch.mode != "kit":
                return _skill(os.path.join(".claude", "skills", watch.arg), [watch.repo])
            if os.path.isdir(watch.repo):
                return Source(watch.repo, os.path.join(watch.repo, KIT_FINDINGS))
    return None


def _skill(loaded_from: str, repos: list[str]) -> Source | None:
    """If the folder was in a worktree that is gone, the same place in the repo that is left."""
    steps = [step for step in paths.parts(loaded_from) if step != ".."][-20:]
    roots = [*repos, _enclosing_repo(loaded_from)]
    folders = [os.path.join(root, *steps[n:]) for root in roots if root for n in range(len(steps))]
    for folder in (loaded_from, *folders):
        if os.path.isabs(folder) and os.path.isfile(os.path.join(folder, "SKILL.md")):
            real = os.path.realpath(folder)
            return Source(real, os.path.join(real, "SKILL.md"), plugins.in_cache(real) is not None)
    return None


def _enclosing_repo(path: str) -> str | None:
    while not os.path.exists(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    return git.root(path)
