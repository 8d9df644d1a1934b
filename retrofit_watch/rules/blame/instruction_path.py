"""Blames the line of a repo's instructions that names a path which is not there.

Agents seldom copy such a path as it stands. They put the rest of the way before it, or the name of
a file after it. The line is to blame only if the repo has nothing at the path that it names.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import instructions, templates
from retrofit_watch.skills.templates import HOLE


class StalePath(NamedTuple):
    match: StepMatch
    written: str  # the path as the line has it


def find(missing: str, files: Sequence[LoadedFile], repo: str) -> StalePath | None:
    """Find the line that gave the agent a missing path, which is relative to the repo."""
    used = templates.split_path(missing)
    found = []
    for loaded_file in files:
        roots = {repo, os.path.join(repo, posixpath.dirname(loaded_file.name))}
        steps = {step for name in used for step in loaded_file.steps.find_by_word(name)}
        for step in sorted(steps, key=lambda step: step.index):
            for written in step.paths:
                if HOLE not in written and _explains(
                    templates.split_path(written), used, roots, repo
                ):
                    found.append(StalePath(StepMatch(Reason.PATH, loaded_file, step), written))
    # Of `api/old` and `api/old/main.go`, the shorter is what is gone.
    return min(found, key=lambda stale: len(templates.split_path(stale.written)), default=None)


def _explains(written: list[str], used: list[str], roots: set[str], repo: str) -> bool:
    """Tell whether a written path is missing, and the used one is a longer or shorter form."""
    if not written or any(os.path.lexists(os.path.join(root, *written)) for root in roots):
        return False
    if 1 < len(used) < len(written):
        return written[-len(used) :] == used
    # A bare name says nothing of a folder that the agent chose itself.
    starts = range(len(used) - len(written) + 1) if len(written) > 1 else [0]
    for start in starts:
        end = start + len(written)
        if used[start:end] == written:
            if any(os.path.lexists(os.path.join(root, *used[:end])) for root in roots):
                return False
            # The line may be about another folder than the one that the agent put before it.
            return not (start and instructions.has_path_ending(repo, "/".join(written)))
    return False
