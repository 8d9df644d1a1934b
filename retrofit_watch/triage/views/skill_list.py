"""Summarises every skill that ran, with the skills that need attention first."""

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

# These statuses are a concern, the most urgent first.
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
    """One row of the skill list: a skill, its runs and the patterns that need attention."""

    skill: Skill
    is_watched: bool
    runs: Sequence[Run]  # the oldest first; a session has one for each version that it loaded
    count: RunCount
    concerns: list[Pattern]  # its likely lessons with a status in `_URGENCY`, the most urgent first

    @property
    def last_run(self) -> float:
        """The time of the skill's latest run."""
        return self.runs[-1].at

    @cached_property
    def typical(self) -> TypicalCost:
        """The median cost of the skill in one session."""
        return cost.median_cost(costs_by_session(self.runs))

    def as_json(self) -> dict[str, object]:
        tied = [pattern for pattern in self.concerns if pattern.is_tied]
        return {
            "name": self.skill.name,
            "source": self.skill.id,
            "kind": self.skill.kind,
            "kit": self.skill.kit or None,
            "watched": self.is_watched,
            **vars(self.count),
            "last_run": int(self.last_run),
            "status": tied[0].status.value if tied else None,
            **cost_to_json(self.runs),
        }


def cost_to_json(runs: Iterable[Run]) -> dict[str, object]:
    """Return the runs' total and median tokens and seconds as JSON, with None where unknown."""
    costs = costs_by_session(runs)
    total = cost.add_up(costs)
    typical = cost.median_cost(costs)
    return {
        "tokens": None if total.tokens is None else vars(total.tokens),
        "seconds": None if total.seconds is None else round(total.seconds, 3),
        "median_tokens": typical.tokens,
        "median_seconds": typical.seconds,
    }


def count_runs(runs: Iterable[Run]) -> RunCount:
    """Count the runs and the failing runs, taking all the runs of one session as one."""
    has_failed: dict[str, bool] = {}
    for run in runs:
        has_failed[run.session] = has_failed.get(run.session, False) or run.is_failing
    return RunCount(len(has_failed), sum(has_failed.values()))


def summarise_skills(board: Board) -> list[SkillSummary]:
    """Summarise every skill that ran, with the skills that need attention first."""
    concerns: dict[Skill, list[Pattern]] = {}
    for pattern in board.ranked_patterns:
        if pattern.skill.id in board.watches and pattern.is_likely and pattern.status in _URGENCY:
            concerns.setdefault(pattern.skill, []).append(pattern)
    rows = [
        SkillSummary(
            skill=skill,
            is_watched=skill.id in board.watches,
            runs=runs,
            count=count_runs(runs),
            concerns=sorted(concerns.get(skill, ()), key=_rank_by_urgency),
        )
        for skill, runs in board.runs.items()
    ]
    return sorted(rows, key=_rank_by_need)


def has_name(skill: Skill, name: str) -> bool:
    """Tell whether `name` is the skill's name, its `plugin:name`, or its id (`source` in JSON).

    An agent's name may start with `@`, and any other name with `/`.
    """
    qualified = f"{skill.plugin[1]}:{skill.name}" if skill.plugin else skill.name
    names = (skill.id, skill.name, skill.name.removeprefix("kit "), qualified)
    wrong_prefix = "/" if skill.kind == "agent" else "@"
    return name.lstrip("/@") in names and not name.startswith(wrong_prefix)


def find_by_name(board: Board, name: str) -> list[SkillSummary]:
    """Return the summaries of the skills with this name. Raise `UserError` if none has run."""
    matches = [summary for summary in summarise_skills(board) if has_name(summary.skill, name)]
    if not matches:
        raise UserError(f"no skill named {name} has run; `skills` lists those that have")
    return matches


def _rank_by_urgency(pattern: Pattern) -> int:
    """Return a sort key that puts the most urgent pattern first."""
    return _URGENCY.index(pattern.status)


def _rank_by_need(summary: SkillSummary) -> tuple[object, ...]:
    """Return a sort key: watched skills first, then by urgency, failing runs and recency."""
    urgency = _rank_by_urgency(summary.concerns[0]) if summary.concerns else len(_URGENCY)
    return (
        not summary.is_watched,
        urgency,
        -summary.count.failing,
        -summary.last_run,
        summary.skill.id,
    )
