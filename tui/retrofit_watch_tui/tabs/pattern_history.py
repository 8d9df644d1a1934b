"""Works out a pattern's status, its trend, and the timeline of what happened to it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.patterns.mends import MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, Status
from retrofit_watch.triage.reports import copy_words, cost_words, status_words
from retrofit_watch.triage.store.documents import Decision
from retrofit_watch_tui.tabs import ages

BARS = "▁▂▃▄▅▆"
TREND_BARS = 8
VERDICTS = {Outcome.LESSONS: "lessons", Outcome.NONE: "no new lessons", None: "no retro"}


@dataclass(frozen=True)
class StatusSummary:
    """A pattern's status, in the words that its card shows."""

    status: Status
    words: str
    trend: str = ""  # a small chart of the failing runs
    lost: str = ""  # what the failures have cost, in words
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class TimelineEvent:
    """One line of a timeline, such as a lesson, a note or a mend."""

    at: float
    age: str
    words: str
    mend_of: str = ""  # for a mend, the pattern's id, by which its commit is looked up


def trend_chart(failures: Sequence[bool]) -> str:
    """Draw a bar for each stretch of runs, in order. The lowest bar means that none failed."""
    bar_count = min(len(failures), TREND_BARS)
    if bar_count < 2:
        return ""
    boundaries = [round(n * len(failures) / bar_count) for n in range(bar_count + 1)]
    chart = ""
    for start, end in pairwise(boundaries):
        stretch = failures[start:end]
        chart += BARS[math.ceil(sum(stretch) / len(stretch) * (len(BARS) - 1))]
    return chart


def status_summary(pattern: Pattern, board: Board) -> StatusSummary:
    """Describe a pattern's status, with its trend over the skill's runs and its cost."""
    failed_sessions = {card.session for card in pattern.cards}
    failures = [run.session in failed_sessions for run in board.runs.get(pattern.skill, ())]
    details = [f"Before it, {status_words.describe_extent(pattern)}."] if pattern.mend else []
    details += status_words.describe_awaited_proof(pattern, board) + copy_words.describe_old_copies(
        pattern, board
    )
    if pattern.mutes:
        details.append("m unmutes it.")
    words = status_words.describe_status(pattern)
    lost = cost_words.describe_waste(pattern)
    return StatusSummary(pattern.status, words, trend_chart(failures), lost, tuple(details))


def pattern_events(pattern: Pattern, now: float) -> list[TimelineEvent]:
    """Return a pattern's timeline: when it was seen, decided and mended."""
    seen = f"first seen; {count(len(pattern.sessions), 'session')} in all"
    events = [
        _event(pattern.first_seen, now, seen),
        *decision_events(pattern.verdicts + pattern.notes, now),
    ]
    verdicts = {decision.act: decision for decision in pattern.verdicts if not decision.note}
    for act in verdicts.keys() - {decision.act for decision in pattern.notes}:
        events.append(
            _event(verdicts[act].at, now, f"done, with {VERDICTS[verdicts[act].outcome]}")
        )
    if pattern.last_seen - pattern.first_seen > 60:
        back = "came back; " if pattern.returns else ""
        events.append(_event(pattern.last_seen, now, f"{back}last seen"))
    return sorted_by_time([*events, *mend_events(pattern, now)])


def mend_events(pattern: Pattern, now: float) -> list[TimelineEvent]:
    """Return the event of a pattern's mend, or nothing if it has no mend."""
    if pattern.mend is None:
        return []
    at = pattern.mend.at
    what = pattern.mend.what
    words = "the finding was closed" if what is MendKind.FINDING else f"the {what.value} was mended"
    return [TimelineEvent(at, ages.short(at, now), words, pattern.id)]


def decision_events(decisions: Sequence[Decision], now: float) -> list[TimelineEvent]:
    """Return an event for each lesson and note among the decisions, and for the last retro."""
    events = []
    for learned in lessons.list_accepted(decisions):
        kind = "lesson" if learned.outcome is Outcome.LESSONS else "note"
        events.append(_event(learned.at, now, f"{kind}: {learned.words}"))
    retro_times = [decision.at for decision in decisions if decision.retro]
    if retro_times:
        events.append(_event(retro_times[-1], now, "a retro; R reopens it"))
    return sorted_by_time(events)


def sorted_by_time(events: Iterable[TimelineEvent]) -> list[TimelineEvent]:
    return sorted(events, key=lambda event: (event.at, event.words))


def _event(at: float, now: float, words: str) -> TimelineEvent:
    return TimelineEvent(at, ages.short(at, now), words)
