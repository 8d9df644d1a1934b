"""Where a skill lies today, given its name or the folder that it was loaded from."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from retrofit_watch.skills import files, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths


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


def surviving(source: Source) -> Source:
    """The source or, if it was in a worktree that is gone, the same skill in the repo around it."""
    if source.kind != "skill" or not os.path.isabs(source.ref) or os.path.exists(source.ref):
        return source
    folder = in_repos(source.ref, [enclosing_repo(source.ref) or ""])
    return Source(f"skill:{folder}") if folder else source
