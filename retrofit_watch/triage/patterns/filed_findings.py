"""Finds out what became of a finding that we filed in a kit's `TODO.md`."""

from __future__ import annotations

import os
from dataclasses import dataclass

from retrofit_watch.skills import files, git_history, kit_todo
from retrofit_watch.system import git
from retrofit_watch.triage.store import cache


@dataclass(frozen=True)
class Filing:
    """A finding's item in a kit's `TODO.md`, which is either open or closed."""

    path: str  # the `TODO.md`; empty if the kit's repo is not on this machine
    filed_at: float
    closed_at: float = 0  # when a commit ticked or removed the item; 0 while it is open


def follow(path: str, mark: str, filed_at: float) -> Filing | None:
    """Find the item with this mark in the file or its git history, and return its state.

    Return None if the item was thrown away before any commit had it.
    """
    text = "\n".join(files.read_lines(path)) if path else ""
    if not path or kit_todo.is_open(text, mark):
        return Filing(path, filed_at)
    # A long history is slow to read, and a closed item stays so until the file's next commit.
    name = f"closing of {mark}"
    question = repr((path, git_history.commits(path, limit=1)))
    if closed_at := cache.get(name, question):
        return Filing(path, filed_at, closed_at)
    # This branch may never have had the item, so the other branches are searched next.
    for tips in ("HEAD", "--all"):
        for commit, before, after in git_history.revisions(path, tips):
            if kit_todo.is_open(after, mark) or (not after and _has_moved(path, mark, commit.sha)):
                return Filing(path, filed_at)
            if mark in after and mark in before and not kit_todo.is_open(before, mark):
                continue  # An earlier commit had already ticked the item.
            if mark in after or kit_todo.is_open(before, mark):
                closed_at = max(commit.at, filed_at)
                if tips == "HEAD":
                    cache.put_from_git(name, question, closed_at, {})
                return Filing(path, filed_at, closed_at)
    return Filing(path, filed_at) if mark in text else None


def _has_moved(path: str, mark: str, commit: str) -> bool:
    """Tell whether a commit that removed the whole file has the item, still open, in another."""
    lines = git.run(os.path.dirname(path), "grep", "-h", "-F", "-e", mark, commit, "--")
    return kit_todo.is_open(lines or "", mark)
