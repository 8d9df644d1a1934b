"""A pattern's status, and above all whether it came back after its skill was mended."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.model import Run, Sighting, Status
from retrofit_watch.triage.patterns import Pattern, SinceMend


@dataclass(frozen=True)
class Past:
    """What is known of how skills changed."""

    first_runs: Mapping[int, float]  # of each version
    commit_times: Callable[[Sighting], Sequence[int]]  # of the skill's folder


def judge(
    pattern: Pattern, closed: Container[str], runs: Sequence[Run], past: Past
) -> tuple[Status, SinceMend | None]:
    """`closed` has the records that a verdict was given on; `runs` are those of the skill."""
    if pattern.mutes:
        return Status.MUTED, None
    if not pattern.verdicts:
        return Status.NEW, None
    # A session that ran before the decision, or a fork's copy of one, is no news.
    decided_at = int(pattern.verdicts[-1].at)
    again = [
        each
        for each in pattern.originals
        if each.point.at >= decided_at and each.point.record not in closed and not each.point.copied
    ]
    if not again:
        return Status.DECIDED, None
    if not any(verdict.outcome is Outcome.LESSONS for verdict in pattern.verdicts):
        return Status.SEEN_AGAIN, None

    has_mend = _mend_test(pattern, again, past)
    failing = {each.session for each in again if has_mend(each.version, each.point.at)}
    if not failing:
        return Status.SEEN_AGAIN, None
    ran = {run.session for run in runs if run.at >= decided_at and has_mend(run.version, run.at)}
    return Status.CAME_BACK, SinceMend(len(ran | failing), len(failing))


def _mend_test(
    pattern: Pattern, again: list[Sighting], past: Past
) -> Callable[[int | None, float], bool]:
    """Whether a run had a newer skill than any in which the pattern was decided.

    So a mend that came back is spent once the pattern is decided again.
    """
    recent = set(again)
    decided = [each for each in pattern.originals if each not in recent and not each.point.copied]
    last_seen = max(
        [verdict.last_seen for verdict in pattern.verdicts] + [e.point.at for e in decided]
    )
    births = [past.first_runs.get(each.version or 0, last_seen) for each in decided]
    newest_decided = max(births, default=last_seen)
    commits = past.commit_times(again[-1])

    def has_mend(version: int | None, at: float) -> bool:
        is_newer = past.first_runs.get(version or 0, 0) > newest_decided
        return is_newer or any(last_seen < commit <= at for commit in commits)

    return has_mend
