"""A session's evidence. Every text in here is already cleaned, masked and clipped."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

# How a failed call came to pass.
CHANGED, AFTER_EDITS, ON_RETRY = "changed", "after_edits", "on_retry"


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
    how: str


@dataclass
class Blame:
    path: str
    line: int | None  # in today's file
    text: str
    position: int  # its line in the text as loaded, to tell identical lines apart


@dataclass
class Point:
    file: str
    line: int
    kind: str
    skill: str | None
    tool: str | None
    input: str | None
    text: str
    cause: str
    noise: bool
    summary: str
    passed_later: Pass | None = None
    blame: Blame | None = None

    identity: str = ""  # the same in a fork's copy of the record
    pattern: str = ""  # the same wherever this friction recurs
    phrase: str = ""  # what made a reply narration
    skill_folder: str = ""
    skill_version: str = ""  # a digest of the skill's text as loaded
    copied: bool = False
    other_task: bool = False
    nearby: list[Call] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        """The public fields."""
        return {
            **_fields(self, "file line kind skill tool input text cause noise summary"),
            "passed_later": self.passed_later and _fields(self.passed_later, "line input"),
            "blame": self.blame and _fields(self.blame, "path line text"),
        }


@dataclass
class Evidence:
    transcript: str
    points: list[Point] = field(default_factory=list)
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    branch: str = ""

    def as_json(self) -> dict[str, Any]:
        """The public fields."""
        points = [point.as_json() for point in self.points]
        return {**_fields(self, "transcript skipped_lines"), "points": points}


def _fields(value: object, names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names.split()}
