"""Lists what was decided: the finished entries, and each skill's record of retros."""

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
    """How many of a skill's retros had each outcome."""

    skill: Skill
    retros: Counter[Outcome | None]  # None counts what was finished with no retro


def list_finished(board: Board) -> list[EntryState]:
    """Return the finished entries, the most recently finished first."""
    finished = sorted(board.finished.values(), key=lambda entry_state: entry_state.entry.done_ts)
    finished.reverse()
    return finished


def count_retros_by_skill(board: Board) -> list[SkillRecord]:
    """Count each skill's retros by outcome, and put the skill with the most retros first.

    One verdict counts as one retro, however many entries it finished.
    """
    outcomes: dict[Skill, dict[object, Outcome | None]] = {}  # by skill, and then by retro
    skill_by_watch = _map_watches_to_skills(board)
    for entry_state in board.finished.values():
        entry = entry_state.entry
        finishing = board.finishings.get(entry.id)
        retro_key = finishing.act if finishing else entry_state
        for watch in entry.watches:
            skills = [card.skill for card in entry_state.cards if card.belongs_to([watch])]
            if not skills:
                skills = [skill_by_watch.get(watch.key) or _make_stand_in(watch.arg, watch)]
            for skill in skills:
                outcomes.setdefault(skill, {})[retro_key] = entry.outcome
    for retro in board.live_retros:
        for name in retro.args:  # A retro held in a live session knows a skill only by name.
            namesakes = [skill for skill in outcomes if skill.name.removeprefix("kit ") == name]
            skill = namesakes[0] if len(namesakes) == 1 else _make_stand_in(name)
            outcomes.setdefault(skill, {})[retro] = retro.outcome
    ranked = sorted(outcomes, key=lambda skill: (-len(outcomes[skill]), skill.name, skill.home))
    return [SkillRecord(skill, Counter(outcomes[skill].values())) for skill in ranked]


def _map_watches_to_skills(board: Board) -> dict[str, Skill]:
    """Map each watch's key to the skill of that name that ran under the watch in any session.

    This serves entries whose own transcript was gone before it could be read.
    """
    skill_by_watch = {}
    for session in board.sessions.values():
        for watch in session.watches:
            for run in session.runs:
                if run.skill.name.removeprefix("kit ") == watch.arg:
                    skill_by_watch[watch.key] = run.skill
    return skill_by_watch


def _make_stand_in(name: str, watch: Watch | None = None) -> Skill:
    """Make a placeholder for a skill that is known only by its name, or by its watch."""
    if watch:
        key = watch.key
        home = paths.base_name(watch.repo or "")
    else:
        key = name
        home = ""
    return Skill(f"name:{key}", safe_line(name), safe_line(home))
