"""Explains a missing path that git ignores. Such a path is not gone: it is made, somewhere."""

from __future__ import annotations

import os

from retrofit_watch.skills.source import Source
from retrofit_watch.system import git
from retrofit_watch.triage.edits import swaps
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.patterns.pattern import Pattern

EXPLANATION = "Git ignores that path, so a worktree or a new clone lacks it."


def explain(pattern: Pattern | None, location: Source | None) -> str:
    """Say so if git ignores the path that a pattern's line gives, and else return ""."""
    path = failing_words.find_missing_path(pattern.example) if pattern else ""
    repo = git.root(location.root) if location and path else None
    if not (pattern and repo):
        return ""
    # A line can give a path from some folder within the repo, and git is asked from the top.
    starts_at_the_top = os.path.isdir(os.path.join(repo, path.partition("/")[0]))
    was_used_as_it_stands = swaps.whole(path).search(pattern.example.input)
    if not (starts_at_the_top or was_used_as_it_stands):
        return ""
    return EXPLANATION if git.ignores(repo, path) else ""
