"""Finds the user's skills that take up the model's context but never run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from retrofit_watch.skills import files, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage.board import Board


@dataclass(frozen=True)
class UnusedSkill:
    """A skill that the model was offered and never ran."""

    skill: Skill
    offered: int  # the number of sessions that listed the skill
    listing_chars: int  # the size of its listing in the latest of those sessions


def find(
    board: Board,
    identify_own_skill: Callable[[Source], Skill | None],
    since: float,
    pause: Pause,
) -> list[UnusedSkill]:
    """Find the user's skills that were offered but not run since a time, the most wasteful first.

    `identify_own_skill` returns the skill at a source, or None if that skill is not the user's.
    """

    @cache
    def find_skill(name: str, cwd: str) -> Skill | None:
        for source in location.candidate_sources(name, cwd):
            if files.source_exists(source):
                return identify_own_skill(source)
        return None

    listing_sizes: dict[Skill, dict[str, int]] = {}  # by skill, and then by session id
    for session in sorted(board.sessions.values(), key=lambda session: session.written):
        pause()
        if session.written < since:
            continue
        for name, size in session.offered.items():
            if skill := find_skill(name, session.cwd):
                listing_sizes.setdefault(skill, {})[session.id] = size
    unused = []
    for skill, size_by_session in listing_sizes.items():
        runs = board.runs.get(skill, ())
        if not any(run.at >= since or run.session in size_by_session for run in runs):
            latest_size = list(size_by_session.values())[-1]
            unused.append(UnusedSkill(skill, len(size_by_session), latest_size))
    return sorted(unused, key=lambda item: (-item.offered * item.listing_chars, item.skill.id))
