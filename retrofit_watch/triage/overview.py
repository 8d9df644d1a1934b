"""Every skill that ran, with those that need attention first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from retrofit_watch import Problem
from retrofit_watch.evidence.model import Relevance
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.model import Run, Status
from retrofit_watch.triage.patterns import Count, Pattern

_URGENCY = (
    Status.CAME_BACK,
    Status.SEEN_AGAIN,
    Status.NEW,
    Status.OLD_COPY,
    Status.MENDED,
    Status.HOLDING,
)


@dataclass(frozen=True)
class Summary:
    skill: Skill
    is_watched: bool
    runs: Sequence[Run]  # the oldest first; a session has one for each version that it loaded
    count: Count
    concerns: list[Pattern]  # its tied patterns that are not at rest, the most urgent first

    @property
    def last_run(self) -> float:
        return self.runs[-1].at


def count(runs: Iterable[Run]) -> Count:
    failed: dict[str, bool] = {}
    for run in runs:
        failed[run.session] = failed.get(run.session, False) or run.is_failing
    return Count(len(failed), sum(failed.values()))


def summaries(board: Board) -> list[Summary]:
    concerns: dict[Skill, list[Pattern]] = {}
    for pattern in board.ranked_patterns:
        if (
            pattern.is_watched
            and pattern.relevance is Relevance.TIED
            and pattern.status in _URGENCY
        ):
            concerns.setdefault(pattern.skill, []).append(pattern)
    found = [
        Summary(
            skill,
            skill.id in board.watches,
            runs,
            count(runs),
            sorted(concerns.get(skill, ()), key=_urgency),
        )
        for skill, runs in board.runs.items()
    ]
    return sorted(found, key=_order)


def answers_to(skill: Skill, name: str) -> bool:
    """By its name, as `plugin:name` too, or by its `source`."""
    qualified = f"{skill.plugin[1]}:{skill.name}" if skill.plugin else skill.name
    return name.removeprefix("/") in (
        skill.id,
        skill.name,
        skill.name.removeprefix("kit "),
        qualified,
    )


def named(board: Board, name: str) -> list[Summary]:
    found = [each for each in summaries(board) if answers_to(each.skill, name)]
    if not found:
        raise Problem(f"no skill named {name} has run; `skills` lists those that have")
    return found


def _urgency(pattern: Pattern) -> int:
    return _URGENCY.index(pattern.status)


def _order(each: Summary) -> tuple[object, ...]:
    urgency = _urgency(each.concerns[0]) if each.concerns else len(_URGENCY)
    return not each.is_watched, urgency, -each.count.failing, -each.last_run, each.skill.id
