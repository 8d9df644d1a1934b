"""Phrases shared by the hook's request, the brief and the screen."""

from __future__ import annotations

import os

from retrofit_watch.masking import safe_line
from retrofit_watch.tally import KIT_FINDINGS, Tally, Watch


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number} {singular if number == 1 else plural or singular + 's'}"


def repeated(name: str, times: int) -> str:
    return f"{name} ×{times}" if times > 1 else name


def counts(tally: Tally) -> str:
    return f"{count(tally.work, 'tool call')}, {count(tally.friction, 'friction point')}"


def action(watch: Watch) -> str:
    """What to do with a lesson about this skill or kit."""
    if watch.mode != "kit":
        return f"/retrofit-skill:retrofit-skill {safe_line(watch.arg)}"
    if not watch.repo:
        return f"a finding in the kit's {KIT_FINDINGS}"
    from retrofit_watch import git

    finding = f"a finding in {safe_line(os.path.join(watch.repo, KIT_FINDINGS), 400)}"
    others = [safe_line(path, 400) for path in git.worktrees(watch.repo) if path != watch.repo]
    if others:
        return f"{finding}, or in the worktree where the work ran ({', '.join(others)})"
    return finding


def criteria_path() -> str:
    """The one source of the retro criteria: the skill's file, which a wheel carries a copy of."""
    package = os.path.dirname(os.path.abspath(__file__))
    packaged = os.path.join(package, "evidence", "criteria.md")
    if os.path.exists(packaged):
        return packaged
    skill = os.path.join(os.path.dirname(package), "skills", "retrofit-watch")
    return os.path.join(skill, "references", "criteria.md")
