"""A session's evidence. Every text in here is already cleaned, masked and clipped."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Call:
    """A tool call near a friction point."""

    line: int
    tool: str
    input: str


@dataclass
class Point:
    file: str
    line: int
    kind: str
    skill: str | None
    tool: str | None
    input: str | None
    text: str
    nearby: list[Call] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        """The public fields."""
        names = ("file", "line", "kind", "skill", "tool", "input", "text")
        return {name: getattr(self, name) for name in names}


@dataclass
class Evidence:
    transcript: str
    points: list[Point] = field(default_factory=list)
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    branch: str = ""

    def as_json(self) -> dict[str, Any]:
        """The public fields."""
        return {
            "transcript": self.transcript,
            "skipped_lines": self.skipped_lines,
            "points": [point.as_json() for point in self.points],
        }
