"""A pattern's status in words, the same on screen, in a report and in a brief."""

from __future__ import annotations

from retrofit_watch.runs.card import CardKind, CardOrigin
from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.mends import MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount, Status
from retrofit_watch.triage.reports import copy_words

CHANGED = "; the line has changed, but not the words that failed"


def name_of(status: Status) -> str:
    return "old copy ran" if status is Status.OLD_COPY else status.value.replace("_", " ")


def failed(tally: RunCount) -> str:
    return f"{tally.failing} of {count(tally.runs, 'run')}"


def _met_it(pattern: Pattern, tally: RunCount) -> str:
    return (
        f"{failed(tally)} {'led to it' if pattern.example.kind is CardKind.FOLLOW_UP else 'failed'}"
    )


def status(pattern: Pattern) -> str:
    """The answer to "did it help?"."""
    name, since = name_of(pattern.status).capitalize(), pattern.since_mend
    if pattern.mutes:
        return "Muted: this counts as noise"
    if pattern.filing and pattern.is_filed:
        later = {e.session for e in pattern.originals if e.at > pattern.filing.filed_at}
        again = f"; met in {count(len(later), 'session')} since" if later else ""
        return f"Filed in {KIT_FINDINGS}{again}"
    if since is None:
        return f"{name}: {extent(pattern)}" + CHANGED * pattern.line_has_changed
    if pattern.status is Status.OLD_COPY:
        return f"Old copy: {count(len(pattern.old_copies), 'run')} failed without the mend"
    stopped = f"; it had stopped {count(pattern.passed_before, 'run')} before" * pattern.had_stopped
    if not since.runs and pattern.mend and pattern.mend.what is MendKind.FINDING:
        return "Mended: its item is closed, and no run has been seen to pass that call since"
    if not since.runs:
        return f"Mended: no run has been seen to pass the step since{stopped}"
    return f"{name}: {_met_it(pattern, since)} since the mend{stopped}"


def extent(pattern: Pattern) -> str:
    """How widespread it is, or was until its mend."""
    if pattern.before_mend and pattern.before_mend.runs:
        return _met_it(pattern, pattern.before_mend)
    return f"seen in {count(len(pattern.sessions), 'session')}"


def so_far(pattern: Pattern) -> str:
    """How widespread it is now."""
    if pattern.returns and pattern.since_mend:
        return f"{_met_it(pattern, pattern.since_mend)} since the last mend"
    return extent(pattern).replace("seen in", "it was seen in")


def to_prove(pattern: Pattern, board: Board) -> list[str]:
    """What a mend that no run has tried is waiting for."""
    if pattern.status is Status.FILED:
        return ["It reads mended once a commit ticks or removes that item."]
    if pattern.status is not Status.MENDED or pattern.mend is None:
        return []
    run = "the next run that takes this step" if pattern.is_at_a_step else "the skill's next run"
    has_calls = pattern.skill.owning_kit and any(each.tool for each in pattern.cards)
    if has_calls and (pattern.mend.what is MendKind.FINDING or not pattern.is_at_a_step):
        run = "the next run that makes the same call"
    needs_a_review = CardOrigin.RULES not in pattern.found_by
    proof = "A review of the skill's next run" if needs_a_review else run.capitalize()
    return [f"{proof} will show whether it holds.", *copy_words.still_to_update(pattern, board)]
