"""Follows a file or a folder that is gone to where git saw it move."""

from __future__ import annotations

import os
from collections import Counter
from typing import NamedTuple

from retrofit_watch.system import git

MAX_MOVES = 5

_DIFF = ("diff-tree", "-r", "-z", "--no-commit-id")


class Rename(NamedTuple):
    """Where a path is now, and the commit that first moved it."""

    name: str
    sha: str


def follow(repo: str, name: str) -> Rename | None:
    """Find what a missing path of a repo is called today, if git has a record of that."""
    first_sha = ""
    for _ in range(MAX_MOVES + 1):
        if os.path.lexists(path := os.path.join(repo, name)):
            # To git, any empty file is a rename of any other.
            is_empty = os.path.isfile(path) and not os.path.getsize(path)
            return Rename(name, first_sha) if first_sha and not is_empty else None
        move = _find_last_move(repo, name)
        if move is None:
            break
        name, first_sha = move.name, first_sha or move.sha
    return None


def _find_last_move(repo: str, name: str) -> Rename | None:
    """Find where a path went in the commit that removed it. A folder goes where most files went."""
    sha = git.run(repo, "--literal-pathspecs", "rev-list", "-1", "HEAD", "--", name)
    if not sha:
        return None
    removed = git.run(repo, "--literal-pathspecs", *_DIFF, "--name-only", sha, "--", name) or ""
    fields = (git.run(repo, *_DIFF, "-M", "--name-status", "--diff-filter=R", sha) or "").split(
        "\0"
    )
    places: Counter[str] = Counter()
    for old, new in zip(fields[1::3], fields[2::3]):
        below = old[len(name) :]
        if (old == name or old.startswith(f"{name}/")) and new.endswith(below):
            places[new.removesuffix(below)] += 1
    for place, files in places.most_common(1):
        if place and 2 * files > removed.count("\0"):
            return Rename(place, sha)
    return None
