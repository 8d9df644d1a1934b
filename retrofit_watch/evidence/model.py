"""A session's evidence. Every text of a point is already cleaned, masked and clipped."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field, replace
from enum import Enum

from retrofit_watch.signals import tracker
from retrofit_watch.skills import files
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.transcript.events import SHELLS
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.transcript.job import Job

MAX_BLAMED_CHARS = 500


class Kind(Enum):
    TOOL_ERROR = tracker.TOOL_ERROR
    INTERRUPT = tracker.INTERRUPT
    CORRECTION = tracker.CORRECTION
    NARRATION = tracker.NARRATION
    HIDDEN_FAILURE = "hidden_failure"
    DEPARTURE = "departure"
    OBJECTION = "objection"

    @property
    def is_hint(self) -> bool:
        """Whether it is something that the hook cannot count."""
        return self in (Kind.HIDDEN_FAILURE, Kind.DEPARTURE, Kind.OBJECTION)


class Relevance(Enum):
    """How close a point is to the skill, the closest first."""

    TIED = "tied"
    NEAR = "near"
    FAR = "far"


class Reason(Enum):
    """Why a point is as close to the skill as it is."""

    STEP = "step"
    SCRIPT = "script"
    HOOK = "hook"
    PATH = "path"
    FLAG = "flag"
    NAME = "name"
    LOAD = "load"
    KIT = "kit"
    DEPARTED = "departed"
    WORDS = "words"

    OWN_TASK = "own_task"

    NOISE = "noise"
    RED_GREEN = "red_green"
    PROBE = "probe"
    EXPECTED = "expected"
    CIRCUMSTANCE = "circumstance"
    PAUSE = "pause"
    OTHER_TASK = "other_task"

    @property
    def relevance(self) -> Relevance:
        return _RELEVANCE[self]


_REASONS = list(Reason)
_RELEVANCE = {
    **dict.fromkeys(_REASONS, Relevance.FAR),
    **dict.fromkeys(_REASONS[: _REASONS.index(Reason.OWN_TASK)], Relevance.TIED),
    Reason.OWN_TASK: Relevance.NEAR,
}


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
    file: str = files.MAIN  # its name within the skill's folder


@dataclass(eq=False)
class Trace:
    """What a run did with one of its skill's files. Lines go by their index in the text."""

    file: str  # its name within the skill's folder
    wording: Wording
    is_whole: bool = True
    reached: set[int] = field(default_factory=set)
    failed: set[int] = field(default_factory=set)


@dataclass(eq=False)
class Load:
    """A skill, command or kit became current. Only a skill has a text."""

    source: Source
    at: float
    text: Loaded | None = None
    record: str = ""
    copied: bool = False  # by a fork, which has not worked under it since
    traces: list[Trace] = field(default_factory=list)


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
    probable_fix: Pass | None = None
    reason: Reason = Reason.OWN_TASK

    record: str = ""  # what a decision is tied to; the same in a fork's copy, and under any rules
    at: float = 0.0
    source: Source = NOTHING  # what was loaded last
    owner: Source = NOTHING  # the skill that it is tied to, which may be another
    symptom: str = ""  # a digest, the same wherever this complaint recurs
    phrase: str = ""  # what made a reply narration
    copied: bool = False

    # Known only while the transcript is.
    load: Load | None = field(default=None, compare=False)
    spot: tuple[Trace, int] | None = field(default=None, compare=False)  # the blamed line
    nearby: list[Call] = field(default_factory=list, compare=False)

    @property
    def relevance(self) -> Relevance:
        return self.reason.relevance

    @property
    def exited_0(self) -> bool:
        return self.kind is Kind.HIDDEN_FAILURE and self.is_of_a_command

    @property
    def is_of_a_command(self) -> bool:
        return self.tool in SHELLS

    @property
    def fix(self) -> Pass | None:
        return self.passed_later or self.probable_fix


@dataclass
class Evidence:
    transcript: str
    cards: list[Point] = field(default_factory=list)  # points and hints, in file order
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    branch: str = ""
    job: Job = field(default_factory=Job)
    loads: list[Load] = field(default_factory=list)
    cwd: str = ""

    @property
    def points(self) -> list[Point]:
        return [card for card in self.cards if not card.kind.is_hint]

    @property
    def hints(self) -> list[Point]:
        return [card for card in self.cards if card.kind.is_hint]

    def narrowed(self, records: Container[str] | None) -> Evidence:
        """With only these records' points; None keeps them all."""
        return replace(
            self, cards=[p for p in self.cards if records is None or p.record in records]
        )
