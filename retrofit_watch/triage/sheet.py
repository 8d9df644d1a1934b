"""One skill in full: its versions, and its own text with the runs that took each step."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from retrofit_watch.skills import files, loaded, step_index, steps
from retrofit_watch.skills.clones import Location
from retrofit_watch.triage import overview
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.lineage import Lineage
from retrofit_watch.triage.model import Run
from retrofit_watch.triage.overview import Summary
from retrofit_watch.triage.patterns import Count, Pattern


@dataclass(frozen=True)
class Release:
    """A version of `SKILL.md`, and how it did."""

    id: str
    version: int
    first_run: float
    last_run: float
    count: Count


@dataclass(frozen=True)
class StepCount:
    line: int  # its first, from 1
    lines: list[str]
    count: Count
    pattern: Pattern | None


@dataclass(frozen=True)
class Page:
    file: str
    path: str  # empty if the text is that of the latest run, for want of the file
    lines: list[str]
    steps: list[StepCount]


@dataclass(frozen=True)
class Sheet:
    summary: Summary
    lineage: Lineage
    releases: list[Release]  # the oldest first
    pages: list[Page]
    patterns: list[Pattern]

    @property
    def location(self) -> Location | None:
        return self.lineage.location


def of(summary: Summary, board: Board, lineage: Lineage) -> Sheet:
    patterns = [each for each in board.ranked_patterns if each.skill == summary.skill]
    counter = _Counter(summary, patterns, lineage)
    pages = [counter.page(*each) for each in _texts(summary, lineage)]
    pages = [each for each in pages if each.steps or each.file == files.MAIN]
    return Sheet(summary, lineage, _releases(summary), pages, patterns)


def _releases(summary: Summary) -> list[Release]:
    """An id comes from the first run, so that it is the same in whatever order files were read."""
    by_version: dict[int, list[Run]] = {}
    for run in summary.runs:
        if run.version:
            by_version.setdefault(run.version, []).append(run)
    return [
        Release(
            hashlib.sha256(
                ascii((runs[0].session, runs[0].record, runs[0].at)).encode()
            ).hexdigest()[:7],
            *(version, runs[0].at, runs[-1].at, overview.count(runs)),
        )
        for version, runs in by_version.items()
    ]


def _texts(summary: Summary, lineage: Lineage) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each file's name, path, text and keys."""
    if lineage.keys_today(files.MAIN) is not None and lineage.location:
        for name in files.prose_in(lineage.location.folder):
            if (path := lineage.path_of(name)) and (keys := lineage.keys_today(name)):
                lines = files.lines_of(path)
                start = files.body_start(lines) if name == files.MAIN else 0
                body = loaded.masked("\n".join(each.rstrip() for each in lines[start:]))
                yield name, path, "\n" * start + body, keys
        return
    seen = (lineage.versions.get(each.version) for run in summary.runs for each in run.passages)
    latest = {each.file: each for each in sorted(filter(None, seen), key=lambda e: e.is_whole)}
    for name in sorted(latest, key=lambda name: (name != files.MAIN, name)):
        yield name, "", latest[name].wording.text, lineage.keys_of(latest[name].id)


class _Counter:
    def __init__(self, summary: Summary, patterns: list[Pattern], lineage: Lineage) -> None:
        self._reached: dict[str, set[str]] = defaultdict(set)  # sessions, by the line's key
        self._failed: dict[str, set[str]] = defaultdict(set)
        for run in summary.runs:
            for version, reached, failed in run.passages:
                for lines, sessions in ((reached, self._reached), (failed, self._failed)):
                    for key in lineage.keys_at(version, lines):
                        sessions[key].add(run.session)
        self._patterns = {k: each for each in patterns[::-1] if each.trail for k in each.trail.keys}

    def page(self, name: str, path: str, text: str, keys: list[str]) -> Page:
        lines = text.split("\n")
        found = {step.position: step for step in step_index.of(text).steps}
        spanned = {index for step in found.values() for index in step.span}
        for index, key in enumerate(keys):  # a rule in prose, which a user's words were tied to
            if index not in spanned and key in self._patterns and index < len(lines):
                found[index + 1] = steps.Step(index + 1, [lines[index].strip()])
        # A call is credited to one step, though the text may give its command in several places.
        took: dict[object, set[str]] = defaultdict(set)
        for step in found.values():
            lines_taken = (self._reached[keys[n]] for n in step.span if n < len(keys) and keys[n])
            took[_gist(step)] |= set.intersection(*(list(lines_taken) or [set()]))
        counted = []
        for position, step in sorted(found.items()):
            own = [keys[index] for index in step.span if index < len(keys) and keys[index]]
            if not own:
                continue
            failed = set().union(*(self._failed[key] for key in own))
            ran = failed | took[_gist(step)]
            pattern = next((self._patterns[key] for key in own if key in self._patterns), None)
            if ran or pattern or step.prescribes:
                counted.append(
                    StepCount(position, step.lines, Count(len(ran), len(failed)), pattern)
                )
        return Page(name, path, lines, counted)


def _gist(step: steps.Step) -> object:
    return tuple(tuple(each.words) for each in step.commands if each.is_core) or step.position
