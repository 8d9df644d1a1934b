"""Builds one skill's page: its versions, and its text with the runs that took each step."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retrofit_watch.runs.cost import TypicalCost, median_cost
from retrofit_watch.runs.session import Run, costs_by_session
from retrofit_watch.skills import files, steps
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_list import SkillSummary


@dataclass(frozen=True)
class VersionStats:
    """One version of a skill's entry file, with the runs that loaded it."""

    id: str
    version: str
    first_run: float
    last_run: float
    count: RunCount
    runs: list[Run]

    @property
    def typical(self) -> TypicalCost:
        """The median cost of this version in one session."""
        return median_cost(costs_by_session(self.runs))


@dataclass(frozen=True)
class StepCount:
    """One step of a skill, with how many runs took it and how many failed at it."""

    line: int  # the number of the step's first line, from 1
    lines: list[str]
    count: RunCount
    pattern: Pattern | None


@dataclass(frozen=True)
class AnnotatedFile:
    """One file of a skill, with the counts for its steps."""

    file: str
    path: str  # empty if the file is not here, so that the text comes from the latest run
    lines: list[str]
    steps: list[StepCount]


@dataclass(frozen=True)
class StartCounts:
    """How many sessions began a run in each way."""

    typed: int
    headless: int  # started by the prompt or the flags of a headless session
    chosen: int  # started by the model


@dataclass(frozen=True)
class SkillPage:
    """Everything that is shown about one skill."""

    summary: SkillSummary
    history: LineHistory
    releases: list[VersionStats]  # the oldest first
    pages: list[AnnotatedFile]
    patterns: list[Pattern]
    starts: StartCounts


def build_page(summary: SkillSummary, board: Board, history: LineHistory) -> SkillPage:
    """Build a skill's page. A file with no steps is left out, unless it is the entry file."""
    patterns = [pattern for pattern in board.ranked_patterns if pattern.skill == summary.skill]
    counter = _StepCounter(summary, patterns, history)
    annotated_files = []
    for name, path, text in _read_texts(summary, history):
        annotated = counter.annotate(name, path, text)
        if annotated.steps or annotated.file == history.entry:
            annotated_files.append(annotated)
    releases = _group_runs_by_version(summary)
    starts = _count_starts(summary, board)
    return SkillPage(summary, history, releases, annotated_files, patterns, starts)


def _count_starts(summary: SkillSummary, board: Board) -> StartCounts:
    """Count the sessions in which the user, a headless prompt or the model started the skill."""
    prompted = {run.session for run in summary.runs if run.was_typed}
    chosen = {run.session for run in summary.runs if run.was_typed is False}
    typed = sum(board.sessions[session].job.was_attended for session in prompted)
    return StartCounts(typed, len(prompted) - typed, len(chosen))


def _group_runs_by_version(summary: SkillSummary) -> list[VersionStats]:
    """Return the statistics of each version of the skill that ran, the oldest first."""
    runs_by_version: dict[str, list[Run]] = {}
    for run in summary.runs:
        if run.version:
            runs_by_version.setdefault(run.version, []).append(run)
    versions = []
    for version, runs in runs_by_version.items():
        # The id comes from the first run, so that it is the same in whatever order files were read.
        first = runs[0]
        digest = hashlib.sha256(ascii((first.session, first.record, first.at)).encode()).hexdigest()
        versions.append(
            VersionStats(
                digest[:7], version, first.at, runs[-1].at, skill_list.count_runs(runs), runs
            )
        )
    return versions


def _read_texts(summary: SkillSummary, history: LineHistory) -> Iterator[tuple[str, str, str]]:
    """Yield the name, path and text of each of the skill's files.

    If the skill is not on this machine, the paths are empty and the texts are those that its runs
    last loaded.
    """
    if history.location and history.text_today(history.entry) is not None:
        for name in files.list_prose_files(history.location):
            if (path := history.path_of(name)) and (text := history.text_today(name)):
                yield name, path, text
        return
    loaded = []
    for run in summary.runs:
        for passage in run.passages:
            if version := history.versions.get(passage.version):
                loaded.append(version)
    loaded.sort(key=lambda version: version.is_whole)  # A whole text wins over a later part.
    latest = {version.file: version for version in loaded}
    for name in sorted(latest, key=lambda name: (name != history.entry, name)):
        yield name, "", latest[name].wording.text


class _StepCounter:
    """Counts the sessions that took each step of a skill, and the sessions that failed at it."""

    def __init__(
        self, summary: SkillSummary, patterns: list[Pattern], history: LineHistory
    ) -> None:
        self._history = history
        # These hold session ids, by the key of the line that was reached or failed.
        self._reached: dict[str, set[str]] = defaultdict(set)
        self._failed: dict[str, set[str]] = defaultdict(set)
        for run in summary.runs:
            for passage in run.passages:
                for key in history.keys_at(passage.version, passage.reached):
                    self._reached[key].add(run.session)
                for key in history.keys_at(passage.version, passage.failed):
                    self._failed[key].add(run.session)
        self._patterns: dict[str, Pattern] = {}  # the highest-ranked pattern, by its line's key
        for pattern in patterns:
            if pattern.trail:
                for key in pattern.trail.keys:
                    self._patterns.setdefault(key, pattern)

    def annotate(self, name: str, path: str, text: str) -> AnnotatedFile:
        """Return a file's lines, with the counts and the pattern for each of its steps."""
        lines = text.split("\n")
        keys = self._history.keys_in(text)
        file_steps = self._find_steps(text, lines, keys)

        # A call is credited to one step, though the text may give its command in several places.
        sessions_by_command: dict[object, set[str]] = defaultdict(set)
        for step in file_steps:
            if reached := [self._reached[key] for key in _list_line_keys(step, keys)]:
                sessions_by_command[_identify_commands(step)] |= set.intersection(*reached)

        step_counts = []
        for step in file_steps:
            step_keys = _list_line_keys(step, keys)
            if not step_keys:
                continue
            failed: set[str] = set()
            for key in step_keys:
                failed |= self._failed[key]
            ran = failed | sessions_by_command[_identify_commands(step)]
            patterns = [self._patterns[key] for key in step_keys if key in self._patterns]
            pattern = patterns[0] if patterns else None
            if ran or pattern or step.prescribes:
                step_counts.append(
                    StepCount(step.index + 1, step.lines, RunCount(len(ran), len(failed)), pattern)
                )
        return AnnotatedFile(name, path, lines, step_counts)

    def _find_steps(self, text: str, lines: list[str], keys: Sequence[str]) -> list[steps.Step]:
        """Find a text's steps in order, counting any other line that has a pattern as a step.

        Such a line is a rule in prose that a user's words were tied to.
        """
        step_by_index = {step.index: step for step in steps.parse_steps(text)}
        spanned = {index for step in step_by_index.values() for index in step.span}
        for index, key in enumerate(keys):
            if index not in spanned and key in self._patterns and index < len(lines):
                step_by_index[index] = steps.Step(index, [lines[index].strip()])
        return [step_by_index[index] for index in sorted(step_by_index)]


def _list_line_keys(step: steps.Step, keys: Sequence[str]) -> list[str]:
    """Pick the keys of a step's lines from the keys of its whole file, skipping empty keys."""
    return [keys[index] for index in step.span if index < len(keys) and keys[index]]


def _identify_commands(step: steps.Step) -> object:
    """Return a key that steps with the same core commands share, or else the step's index."""
    commands = tuple(tuple(command.words) for command in step.commands if command.is_core)
    return commands or step.index
