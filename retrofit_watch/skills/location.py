"""Where a skill's source lies today."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retrofit_watch.skills import files, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import KIT_FINDINGS, Watch
from retrofit_watch.system import git, paths


@dataclass(frozen=True)
class Location:
    folder: str
    file: str  # the one to edit
    is_copy: bool = False  # the client's copy of a plugin, which an update replaces


def find(source: Source, watches: Sequence[Watch], repo: str = "") -> Location | None:
    """The source of what was loaded or, with nothing named, of the first watch that has one."""
    if source.kind == "skill":
        return _skill(source.ref, [*(watch.repo or "" for watch in watches), repo])
    for watch in watches:
        if watch.repo and os.path.isabs(watch.repo) and (not source or watch.covers(source, "")):
            if watch.mode != "kit":
                return _skill(os.path.join(".claude", "skills", watch.arg), [watch.repo])
            if os.path.isdir(watch.repo):
                return Location(watch.repo, os.path.join(watch.repo, KIT_FINDINGS))
    return None


def candidates(name: str, cwd: str) -> Iterator[str]:
    """The folders in which the client looks for a skill of this name."""
    plugin, _, skill = name.rpartition(":")
    if not (paths.is_plain_name(skill) and paths.is_plain_name(plugin or skill)):
        return
    for (installed, _), roots in plugins.installed().items():
        if installed == plugin:
            yield from (os.path.join(root, "skills", skill) for root in roots)
    yield os.path.join(paths.config_dir(), "skills", name)
    while os.path.isabs(cwd) and os.path.dirname(cwd) != cwd:
        yield os.path.join(cwd, ".claude", "skills", name)
        cwd = os.path.dirname(cwd)


def in_repos(loaded_from: str, repos: Sequence[str]) -> str | None:
    """The folder; if it was in a worktree that is gone, the same place in a repo that is left."""
    steps = [step for step in paths.parts(loaded_from) if step != ".."][-20:]
    folders = [os.path.join(root, *steps[n:]) for root in repos if root for n in range(len(steps))]
    for folder in (loaded_from, *folders):
        if os.path.isabs(folder) and os.path.isfile(os.path.join(folder, files.MAIN)):
            return os.path.realpath(folder)
    return None


def enclosing_repo(path: str) -> str | None:
    """The repo that holds a path, or held it before it was removed."""
    while not os.path.exists(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    return git.root(path)


def _skill(loaded_from: str, repos: list[str]) -> Location | None:
    folder = in_repos(loaded_from, [*repos, enclosing_repo(loaded_from) or ""])
    if folder is None:
        return None
    return Location(folder, os.path.join(folder, files.MAIN), plugins.in_cache(folder) is not None)
