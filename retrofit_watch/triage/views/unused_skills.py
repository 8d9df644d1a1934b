"""The user's skills that the model was offered and never ran. Each still takes up its context."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from retrofit_watch.skills import files, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.triage.board import Board


@dataclass(frozen=True)
class UnusedSkill:
    skill: Skill
    offered: int  # sessions
    listing_chars: int  # in the latest of them


def find(
    board: Board, own: Callable[[Source], Skill | None], since: float, pause: Callable[[], object]
) -> list[UnusedSkill]:
    """`own` names a skill if it is the user's. Those that take the most room come first."""

    @cache
    def skill_of(name: str, cwd: str) -> Skill | None:
        there = filter(files.is_there, location.candidates(name, cwd))
        return next(map(own, there), None)

    sizes: dict[Skill, dict[str, int]] = {}
    for session in sorted(board.sessions.values(), key=lambda each: each.written):
        pause()
        for name, size in session.offered.items() if session.written >= since else ():
            if skill := skill_of(name, session.cwd):
                sizes.setdefault(skill, {})[session.id] = size
    found = [
        UnusedSkill(skill, len(by_session), list(by_session.values())[-1])
        for skill, by_session in sizes.items()
        if not any(
            each.at >= since or each.session in by_session for each in board.runs.get(skill, ())
        )
    ]
    return sorted(found, key=lambda each: (-each.offered * each.listing_chars, each.skill.id))
