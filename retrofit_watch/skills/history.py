"""When a skill's files changed, by git where it knows, and otherwise by the files' own times."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import NamedTuple

from retrofit_watch.system import disk, git

MAX_COMMITS = 200

_LOG = ("--literal-pathspecs", "log", "--no-show-signature", "--first-parent", f"-{MAX_COMMITS}")


class Edit(NamedTuple):
    """What one commit did to a file."""

    at: float
    added: str
    removed: str


def signs_of_change(path: str) -> list[str]:
    """The files that are written whenever an answer about this one changes."""
    repo = git.root(path)
    return [path, *([os.path.join(repo, ".git", "logs", "HEAD")] if repo else [])]


def changed_at(path: str) -> float:
    """When a file, or a folder in git, came to be as it is; 0 if that is not known."""
    repo = git.root(path)
    dirty = repo and git.run(
        repo, "--literal-pathspecs", "diff", "--name-only", "-z", "HEAD", "--", path
    )
    if repo and dirty:
        return max(disk.modified(os.path.join(repo, name)) for name in dirty.split("\0") if name)
    committed = repo and git.run(repo, *_LOG, "-1", "--format=%ct", "--", path)
    if committed and committed.isdecimal():
        return int(committed)
    return disk.modified(path) if os.path.isfile(path) else 0


def edits(path: str) -> list[Edit]:
    """The oldest first."""
    return _edits(path, tuple(map(disk.stamp, signs_of_change(path))))


@lru_cache(maxsize=64)
def _edits(path: str, _stamps: object) -> list[Edit]:
    repo = git.root(path)
    patches = ("-m", "-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color")
    output = repo and git.run(repo, *_LOG, *patches, "--format=%x00%ct", "--", path)
    found = []
    for commit in reversed((output or "").split("\0")[1:]):
        lines = commit.partition("\n@@")[2].split("\n")
        added, removed = (
            "\n".join(each[1:] for each in lines if each[:1] == sign) for sign in "+-"
        )
        found.append(Edit(int(commit.partition("\n")[0]), added, removed))
    return found
