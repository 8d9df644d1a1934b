"""Describes a pattern's status, in the same words on screen, in a report and in a brief."""

from __future__ import annotations

from retrofit_watch.runs.card import CardKind, CardOrigin
from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.mends import MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount, Status
from retrofit_watch.triage.reports import copy_words

CHANGED = "; the line has changed, but not the words that failed"


def name_status(status: Status) -> str:
    """Return the lower-case name under which a status is shown."""
    return "old copy ran" if status is Status.OLD_COPY else status.value.replace("_", " ")


def format_failing_runs(tally: RunCount) -> str:
    """Format the failing share of some runs, such as "2 of 5 runs"."""
    return f"{tally.failing} of {count(tally.runs, 'run')}"


def _describe_affected_runs(pattern: Pattern, tally: RunCount) -> str:
    """Say how many runs met a pattern, such as "2 of 5 runs failed"."""
    verb = "led to it" if pattern.example.kind is CardKind.FOLLOW_UP else "failed"
    return f"{format_failing_runs(tally)} {verb}"


def describe_status(pattern: Pattern) -> str:
    """Describe a pattern's status with the counts behind it, to show whether a mend helped."""
    if pattern.mutes:
        return "Muted: this counts as noise"
    if pattern.filing and pattern.is_filed:
        filed_at = pattern.filing.filed_at
        later_sessions = {card.session for card in pattern.originals if card.at > filed_at}
        again = f"; met in {count(len(later_sessions), 'session')} since" if later_sessions else ""
        return f"Filed in {KIT_FINDINGS}{again}"
    name = name_status(pattern.status).capitalize()
    since_mend = pattern.since_mend
    if since_mend is None:
        changed = CHANGED if pattern.line_has_changed else ""
        return f"{name}: {describe_extent(pattern)}{changed}"
    if pattern.status is Status.OLD_COPY:
        return f"Old copy: {count(len(pattern.old_copies), 'run')} failed without the mend"
    if not since_mend.runs and pattern.mend and pattern.mend.what is MendKind.FINDING:
        return "Mended: its item is closed, and no run has been seen to pass that call since"
    stopped = ""
    if pattern.had_stopped:
        stopped = f"; it had stopped {count(pattern.passed_before, 'run')} before"
    if not since_mend.runs:
        return f"Mended: no run has been seen to pass the step since{stopped}"
    return f"{name}: {_describe_affected_runs(pattern, since_mend)} since the mend{stopped}"


def describe_extent(pattern: Pattern) -> str:
    """Say how many runs or sessions met a pattern, counting runs only up to its mend."""
    if pattern.before_mend and pattern.before_mend.runs:
        return _describe_affected_runs(pattern, pattern.before_mend)
    return f"seen in {count(len(pattern.sessions), 'session')}"


def describe_extent_so_far(pattern: Pattern) -> str:
    """Say in a full clause how widespread a pattern is, since its last mend if it came back."""
    if pattern.returns and pattern.since_mend:
        return f"{_describe_affected_runs(pattern, pattern.since_mend)} since the last mend"
    return describe_extent(pattern).replace("seen in", "it was seen in")


def describe_awaited_proof(pattern: Pattern, board: Board) -> list[str]:
    """Return sentences on what a filed pattern, or a mend that no run has tried, is waiting for."""
    if pattern.status is Status.FILED:
        return ["It reads mended once a commit ticks or removes that item."]
    if pattern.status is not Status.MENDED or pattern.mend is None:
        return []
    is_a_kit_call = pattern.skill.owning_kit and any(card.tool for card in pattern.cards)
    if CardOrigin.RULES not in pattern.found_by:
        proof = "A review of the skill's next run"
    elif is_a_kit_call and (pattern.mend.what is MendKind.FINDING or not pattern.is_at_a_step):
        proof = "The next run that makes the same call"
    elif pattern.is_at_a_step:
        proof = "The next run that takes this step"
    else:
        proof = "The skill's next run"
    return [
        f"{proof} will show whether it holds.",
        *copy_words.describe_stale_installs(pattern, board),
    ]
