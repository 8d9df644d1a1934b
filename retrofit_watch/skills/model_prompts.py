"""Supplies what a model is told: a retro's criteria, the prompts, and what to do with a lesson."""

from __future__ import annotations

import os

from retrofit_watch.skills.source import INSTRUCTIONS_FILE, KIT_FINDINGS
from retrofit_watch.skills.watch import Watch
from retrofit_watch.text.masking import safe_line

RETRO = "criteria.md"
REVIEW = "review.md"
MEND = "mend.md"
FINDING = "finding.md"
INSTRUCTIONS = "instructions.md"  # it follows `MEND`, for a repo's `CLAUDE.md`


def describe_lesson_action(watch: Watch) -> str:
    """Return the words that tell a model what to do with a lesson about a skill or a kit."""
    if watch.arg == INSTRUCTIONS_FILE:
        return f"one short line in the repo's {INSTRUCTIONS_FILE}"
    if watch.mode != "kit":
        return f"/retrofit-skill:retrofit-skill {safe_line(watch.arg)}"
    if not watch.repo:
        return f"a finding in the kit's {KIT_FINDINGS}"
    from retrofit_watch.system import git

    finding = f"a finding in {safe_line(os.path.join(watch.repo, KIT_FINDINGS), 400)}"
    others = [safe_line(tree, 400) for tree in git.worktrees(watch.repo) if tree != watch.repo]
    if others:
        return f"{finding}, or in the worktree where the work ran ({', '.join(others)})"
    return finding


def path(name: str = RETRO) -> str:
    """Return the path of a prompt's file.

    Each prompt is kept once, among the files of this plugin's skill. A wheel carries a copy.
    """
    here = os.path.dirname(os.path.abspath(__file__))
    packaged = os.path.join(here, "references", name)
    if os.path.exists(packaged):
        return packaged
    plugin = os.path.dirname(os.path.dirname(here))
    return os.path.join(plugin, "skills", "retrofit-watch", "references", name)


def read(name: str) -> str:
    """Return the text of the prompt whose file is called `name`."""
    with open(path(name), encoding="utf-8") as file:
        return file.read().strip()
