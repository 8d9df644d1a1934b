"""A session's evidence. Every text of a point is already cleaned, masked and clipped."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field, replace
from enum import Enum

from retrofit_watch.signals import tracker
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.transcript.failures import Cause


class Kind(Enum):
    TOOL_ERROR = tracker.TOOL_ERROR
    INTERRUPT = tracker.INTERRUPT
    CORRECTION = tracker.CORRECTION
    NARRATION = tracker.NARRATION


class Relevance(Enum):
    """How close a point is to the skill, the closest first."""

    TIED = "tied"
    NEAR = "near"
    FAR = "far"


class How(Enum):
    """How a failed call came to pass."""

    CHANGED = "changed"
    AFTER_EDITS = "after_edits"
    ON_RETRY = "on_retry"


@dataclass
class Call:
    """A tool call near a friction point."""

    line: int
    tool: str
    input: str


@dataclass
class Pass:
    line: int
    input: str
    how: How


@dataclass
class Blame:
    path: str
    line: int | None  # in today's file
    text: str
    position: int  # its line in the text as loaded, to tell identical lines apart
    values: tuple[str, ...] = ()  # the parts of `text` that the client may have substituted

    @property
    def wording(self) -> Wording:
        return Wording.of(self.text, self.values)


@dataclass(eq=False)
class Load:
    """A skill, command or kit became current. Only a skill has a text."""

    source: Source
    at: float
    text: Loaded | None = None
    copied: bool = False


@dataclass
class Point:
    file: str
    line: int
    kind: Kind
    skill: str | None
    tool: str | None
    input: str | None
    text: str
    cause: Cause
    noise: bool
    summary: str
    passed_later: Pass | None = None
    blame: Blame | None = None
    relevance: Relevance = Relevance.NEAR

    record: str = ""  # what a decision is tied to; the same in a fork's copy, and under any rules
    at: float = 0.0
    source: Source = NOTHING
    symptom: str = ""  # a digest, the same wherever this complaint recurs
    phrase: str = ""  # what made a reply narration
    copied: bool = False
    other_task: bool = False

    # Known only while the transcript is.
    load: Load | None = field(default=None, compare=False)
    nearby: list[Call] = field(default_factory=list, compare=False)


@dataclass
class Evidence:
    transcript: str
    points: list[Point] = field(default_factory=list)
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    branch: str = ""
    loads: list[Load] = field(default_factory=list)

    def narrowed(self, records: Container[str] | None) -> Evidence:
        """With only these records' points; None keeps them all."""
        return replace(
            self, points=[p for p in self.points if records is None or p.record in records]
        )
