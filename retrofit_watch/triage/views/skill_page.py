"""One skill in full: its versions, and its own text with the runs that took each step."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from retrofit_watch.runs.cost import TypicalCost, typical
from retrofit_watch.runs.session import Run, costs_by_session
from retrofit_watch.skills import files, steps
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_list import SkillSummary


@dataclass(frozen=True)
class VersionStats:
    """A version of the entry file, and how it did."""

    id: str
    version: str
    first_run: float
    last_run: float
    count: RunCount
    runs: list[Run]

    @property
    def typical(self) -> TypicalCost:
        return typical(costs_by_session(self.runs))


@dataclass(frozen=True)
class StepCount:
    line: int  # its first, from 1
    lines: list[str]
    count: RunCount
    pattern: Pattern | None


@dataclass(frozen=True)
class AnnotatedFile:
    file: str
    path: str  # empty if the text is that of the latest run, for want of the file
    lines: list[str]
    steps: list[StepCount]


@dataclass(frozen=True)
class StartCounts:
    """How many sessions began a run in each way."""

    typed: int
    headless: int  # by the prompt or the flags of a headless session
    chosen: int  # by the model


@dataclass(frozen=True)
class SkillPage:
    summary: SkillSummary
    history: LineHistory
    releases: list[VersionStats]  # the oldest first
    pages: list[AnnotatedFile]
    patterns: list[Pattern]
    starts: StartCounts


def of(summary: SkillSummary, board: Board, history: LineHistory) -> SkillPage:
    patterns = [each for each in board.ranked_patterns if each.skill == summary.skill]
    counter = _StepCounter(summary, patterns, history)
    pages = [counter.page(*each) for each in _texts(summary, history)]
    pages = [each for each in pages if each.steps or each.file == history.entry]
    return SkillPage(summary, history, _releases(summary), pages, patterns, _starts(summary, board))


def _starts(summary: SkillSummary, board: Board) -> StartCounts:
    named = {run.session for run in summary.runs if run.was_typed}
    chosen = {run.session for run in summary.runs if run.was_typed is False}
    typed = sum(board.sessions[each].job.was_attended for each in named)
    return StartCounts(typed, len(named) - typed, len(chosen))


def _releases(summary: SkillSummary) -> list[VersionStats]:
    """An id comes from the first run, so that it is the same in whatever order files were read."""
    by_version: dict[str, list[Run]] = {}
    for run in summary.runs:
        if run.version:
            by_version.setdefault(run.version, []).append(run)
    found = []
    for version, runs in by_version.items():
        first = runs[0]
        digest = hashlib.sha256(ascii((first.session, first.record, first.at)).encode()).hexdigest()
        found.append(
            VersionStats(digest[:7], version, first.at, runs[-1].at, skill_list.count(runs), runs)
        )
    return found


def _texts(summary: SkillSummary, history: LineHistory) -> Iterator[tuple[str, str, str]]:
    """Each file's name, path and text."""
    if history.location and history.text_today(history.entry) is not None:
        for name in files.prose_in(history.location):
            if (path := history.path_of(name)) and (text := history.text_today(name)):
                yield name, path, text
        return
    seen = (history.versions.get(each.version) for run in summary.runs for each in run.passages)
    latest = {each.file: each for each in sorted(filter(None, seen), key=lambda e: e.is_whole)}
    for name in sorted(latest, key=lambda name: (name != history.entry, name)):
        yield name, "", latest[name].wording.text


class _StepCounter:
    def __init__(
        self, summary: SkillSummary, patterns: list[Pattern], history: LineHistory
    ) -> None:
        self._history = history
        self._reached: dict[str, set[str]] = defaultdict(set)  # sessions, by the line's key
        self._failed: dict[str, set[str]] = defaultdict(set)
        for run in summary.runs:
            for each in run.passages:
                for lines, sessions in ((each.reached, self._reached), (each.failed, self._failed)):
                    for key in history.keys_at(each.version, lines):
                        sessions[key].add(run.session)
        self._patterns = {k: each for each in patterns[::-1] if each.trail for k in each.trail.keys}

    def page(self, name: str, path: str, text: str) -> AnnotatedFile:
        lines, keys = text.split("\n"), self._history.keys_in(text)
        found = {step.index: step for step in steps.of(text)}
        spanned = {index for step in found.values() for index in step.span}
        for index, key in enumerate(keys):  # a rule in prose, which a user's words were tied to
            if index not in spanned and key in self._patterns and index < len(lines):
                found[index] = steps.Step(index, [lines[index].strip()])
        # A call is credited to one step, though the text may give its command in several places.
        took: dict[object, set[str]] = defaultdict(set)
        for step in found.values():
            lines_taken = (self._reached[keys[n]] for n in step.span if n < len(keys) and keys[n])
            took[_gist(step)] |= set.intersection(*(list(lines_taken) or [set()]))
        counted = []
        for _, step in sorted(found.items()):
            own = [keys[index] for index in step.span if index < len(keys) and keys[index]]
            if not own:
                continue
            failed = set().union(*(self._failed[key] for key in own))
            ran = failed | took[_gist(step)]
            pattern = next((self._patterns[key] for key in own if key in self._patterns), None)
            if ran or pattern or step.prescribes:
                counted.append(
                    StepCount(step.index + 1, step.lines, RunCount(len(ran), len(failed)), pattern)
                )
        return AnnotatedFile(name, path, lines, counted)


def _gist(step: steps.Step) -> object:
    return tuple(tuple(each.words) for each in step.commands if each.is_core) or step.index
