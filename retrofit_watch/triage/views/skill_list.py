"""Every skill that ran, with those that need attention first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch import UserError
from retrofit_watch.runs import cost
from retrofit_watch.runs.cost import TypicalCost
from retrofit_watch.runs.session import Run, costs_by_session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount, Status

_URGENCY = (
    Status.CAME_BACK,
    Status.SEEN_AGAIN,
    Status.NEW,
    Status.OLD_COPY,
    Status.FILED,
    Status.MENDED,
    Status.HOLDING,
)


@dataclass(frozen=True)
class SkillSummary:
    skill: Skill
    is_watched: bool
    runs: Sequence[Run]  # the oldest first; a session has one for each version that it loaded
    count: RunCount
    is_outline: bool  # some of those runs are yet to be read, so none is known to have passed
    concerns: list[Pattern]  # its tied patterns that are not at rest, the most urgent first

    @property
    def last_run(self) -> float:
        return self.runs[-1].at

    @cached_property
    def typical(self) -> TypicalCost:
        return cost.typical(costs_by_session(self.runs))

    def as_json(self) -> dict[str, object]:
        return {
            "name": self.skill.name,
            "source": self.skill.id,
            "kind": self.skill.kind,
            "kit": self.skill.kit or None,
            "watched": self.is_watched,
            **vars(self.count),
            "last_run": int(self.last_run),
            "status": self.concerns[0].status.value if self.concerns else None,
            **cost_to_json(self.runs),
        }


def cost_to_json(runs: Iterable[Run]) -> dict[str, object]:
    costs = costs_by_session(runs)
    total, typical = cost.total(costs), cost.typical(costs)
    return {
        "tokens": total.tokens and vars(total.tokens),
        "seconds": total.seconds and round(total.seconds, 3),
        "median_tokens": typical.tokens,
        "median_seconds": typical.seconds,
    }


def count(runs: Iterable[Run]) -> RunCount:
    failed: dict[str, bool] = {}
    for run in runs:
        failed[run.session] = failed.get(run.session, False) or run.is_failing
    return RunCount(len(failed), sum(failed.values()))


def summaries(board: Board) -> list[SkillSummary]:
    concerns: dict[Skill, list[Pattern]] = {}
    for pattern in board.ranked_patterns:
        if pattern.skill.id in board.watches and pattern.is_tied and pattern.status in _URGENCY:
            concerns.setdefault(pattern.skill, []).append(pattern)
    found = [
        SkillSummary(
            skill,
            skill.id in board.watches,
            runs,
            count(runs),
            any(board.sessions[run.session].is_outline for run in runs),
            sorted(concerns.get(skill, ()), key=_urgency),
        )
        for skill, runs in board.runs.items()
    ]
    return sorted(found, key=_order)


def answers_to(skill: Skill, name: str) -> bool:
    """By its name, as `plugin:name` too, or by its `source`."""
    qualified = f"{skill.plugin[1]}:{skill.name}" if skill.plugin else skill.name
    names = skill.id, skill.name, skill.name.removeprefix("kit "), qualified
    other_kinds_mark = "/" if skill.kind == "agent" else "@"
    return name.lstrip("/@") in names and not name.startswith(other_kinds_mark)


def named(board: Board, name: str) -> list[SkillSummary]:
    found = [each for each in summaries(board) if answers_to(each.skill, name)]
    if not found:
        raise UserError(f"no skill named {name} has run; `skills` lists those that have")
    return found


def _urgency(pattern: Pattern) -> int:
    return _URGENCY.index(pattern.status)


def _order(each: SkillSummary) -> tuple[object, ...]:
    urgency = _urgency(each.concerns[0]) if each.concerns else len(_URGENCY)
    return not each.is_watched, urgency, -each.count.failing, -each.last_run, each.skill.id
