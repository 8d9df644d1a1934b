"""A pattern's past: where it stands, its trend, and what happened when."""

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
class Standing:
    status: Status
    words: str
    trend: str = ""
    lost: str = ""
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Moment:
    at: float
    age: str
    words: str
    mend_of: str = ""  # a pattern's id: git may have a commit to add


def trend(failures: Sequence[bool]) -> str:
    """The runs in order, in a few stretches. The lowest bar is a stretch in which none failed."""
    bars = min(len(failures), TREND_BARS)
    ends = [round(n * len(failures) / bars) for n in range(bars + 1)] if bars > 1 else []
    stretches = (failures[start:end] for start, end in pairwise(ends))
    return "".join(BARS[math.ceil(sum(each) / len(each) * (len(BARS) - 1))] for each in stretches)


def standing(pattern: Pattern, board: Board) -> Standing:
    met = {each.session for each in pattern.cards}
    failures = [run.session in met for run in board.runs.get(pattern.skill, ())]
    details = [f"Before it, {status_words.extent(pattern)}."] if pattern.mend else []
    details += cost_words.of_mend(pattern)
    details += status_words.to_prove(pattern, board) + copy_words.old_copies(pattern, board)
    details += ["m unmutes it."] * bool(pattern.mutes)
    words, lost = status_words.status(pattern), cost_words.lost(pattern)
    return Standing(pattern.status, words, trend(failures), lost, tuple(details))


def of_pattern(pattern: Pattern, now: float) -> list[Moment]:
    seen = f"first seen; {count(len(pattern.sessions), 'session')} in all"
    found = [
        _moment(pattern.first_seen, now, seen),
        *of_decisions(pattern.verdicts + pattern.notes, now),
    ]
    acts = {each.act: each for each in pattern.verdicts if not each.note}
    for act in acts.keys() - {each.act for each in pattern.notes}:
        found.append(_moment(acts[act].at, now, f"done, with {VERDICTS[acts[act].outcome]}"))
    if pattern.last_seen - pattern.first_seen > 60:
        back = "came back; " if pattern.returns else ""
        found.append(_moment(pattern.last_seen, now, f"{back}last seen"))
    return in_order([*found, *of_mend(pattern, now)])


def of_mend(pattern: Pattern, now: float) -> list[Moment]:
    if pattern.mend is None:
        return []
    at = pattern.mend.at
    what = pattern.mend.what
    words = "the finding was closed" if what is MendKind.FINDING else f"the {what.value} was mended"
    return [Moment(at, ages.short(at, now), words, pattern.id)]


def of_decisions(decisions: Sequence[Decision], now: float) -> list[Moment]:
    found = [
        _moment(
            each.at, now, f"{'lesson' if each.outcome is Outcome.LESSONS else 'note'}: {each.words}"
        )
        for each in lessons.learned(decisions)
    ]
    retros = [each.at for each in decisions if each.retro]
    found += (_moment(at, now, "a retro; R reopens it") for at in retros[-1:])
    return in_order(found)


def in_order(moments: Iterable[Moment]) -> list[Moment]:
    return sorted(moments, key=lambda each: (each.at, each.words))


def _moment(at: float, now: float, words: str) -> Moment:
    return Moment(at, ages.short(at, now), words)
