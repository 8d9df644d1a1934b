"""Follows a file or a folder that is gone to where git saw it move."""

from __future__ import annotations

import os
from collections import Counter
from typing import NamedTuple

from retrofit_watch.system import git

MAX_MOVES = 5


class Rename(NamedTuple):
    """Where a path is now, and the commit that first moved it."""

    name: str
    sha: str


def follow(repo: str, name: str) -> Rename | None:
    """Find what a missing path of a repo is called today, if git has a record of that."""
    first_sha = ""
    for _ in range(MAX_MOVES + 1):
        if os.path.lexists(os.path.join(repo, name)):
            return Rename(name, first_sha) if first_sha else None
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
    options = ("-r", "-z", "-M", "--no-commit-id", "--name-status", "--diff-filter=R")
    fields = (git.run(repo, "diff-tree", *options, sha) or "").split("\0")
    places: Counter[str] = Counter()
    for old, new in zip(fields[1::3], fields[2::3]):
        if old == name or old.startswith(f"{name}/"):
            below = old[len(name) :]
            places[new.removesuffix(below) if new.endswith(below) else ""] += 1
    for place, files in places.most_common(1):
        if place and 2 * files > sum(places.values()):
            return Rename(place, sha)
    return None
