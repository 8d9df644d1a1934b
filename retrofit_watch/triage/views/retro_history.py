"""What was decided: the finished entries, and each skill's record of retros."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import Board, EntryState


@dataclass(frozen=True)
class SkillRecord:
    skill: Skill
    retros: Counter[Outcome | None]  # None counts what was finished with no retro


def last_done_first(board: Board) -> list[EntryState]:
    return sorted(board.finished.values(), key=lambda entry_state: entry_state.entry.done_ts)[::-1]


def records(board: Board) -> list[SkillRecord]:
    """The busiest skill first. One verdict is one retro, however many entries it finished."""
    acts: dict[Skill, dict[object, Outcome | None]] = {}
    by_watch = _skills_by_watch(board)
    for entry_state in board.finished.values():
        noted = board.finishings.get(entry_state.entry.id)
        for watch in entry_state.entry.watches:
            met = [each.skill for each in entry_state.cards if each.belongs_to([watch])]
            for skill in met or [by_watch.get(watch.key) or _stand_in(watch.arg, watch)]:
                acts.setdefault(skill, {})[noted.act if noted else entry_state] = (
                    entry_state.entry.outcome
                )
    for retro in board.live_retros:
        for name in retro.args:  # it knows no more of a skill than its name
            namesakes = [skill for skill in acts if skill.name.removeprefix("kit ") == name]
            skill = namesakes[0] if len(namesakes) == 1 else _stand_in(name)
            acts.setdefault(skill, {})[retro] = retro.outcome
    ranked = sorted(acts, key=lambda skill: (-len(acts[skill]), skill.name, skill.home))
    return [SkillRecord(skill, Counter(acts[skill].values())) for skill in ranked]


def _skills_by_watch(board: Board) -> dict[str, Skill]:
    """For entries whose own transcript was gone before it could be read."""
    return {
        watch.key: run.skill
        for session in board.sessions.values()
        for watch in session.watches
        for run in session.runs
        if run.skill.name.removeprefix("kit ") == watch.arg
    }


def _stand_in(name: str, watch: Watch | None = None) -> Skill:
    home = paths.base_name(watch.repo or "") if watch else ""
    return Skill(f"name:{watch.key if watch else name}", safe_line(name), safe_line(home))
