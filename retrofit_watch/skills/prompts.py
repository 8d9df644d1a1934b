"""What a model is told: a retro's criteria, the prompts, and what to do with a lesson."""

from __future__ import annotations

import os

from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.skills.watch import Watch
from retrofit_watch.text.masking import safe_line

RETRO, REVIEW, MEND, FINDING = "criteria.md", "review.md", "mend.md", "finding.md"


def action(watch: Watch) -> str:
    """What to do with a lesson about this skill or kit."""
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
    """The one source of each is among the skill's files, which a wheel carries a copy of."""
    here = os.path.dirname(os.path.abspath(__file__))
    packaged = os.path.join(here, "references", name)
    if os.path.exists(packaged):
        return packaged
    plugin = os.path.dirname(os.path.dirname(here))
    return os.path.join(plugin, "skills", "retrofit-watch", "references", name)


def read(name: str) -> str:
    with open(path(name), encoding="utf-8") as file:
        return file.read().strip()
