"""Evidence as Markdown. Transcript text appears only inside a fence that it cannot close."""

from __future__ import annotations

import os
import re

from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.masking import safe_line
from retrofit_watch.wording import count


def render(evidence: Evidence, depth: int = 1) -> str:
    heading = "#" * depth
    blocks = [f"{heading} Evidence from {code(evidence.transcript)}", _totals(evidence)]
    for number, point in enumerate(evidence.points, 1):
        blocks += [f"{heading}# {number}. {_title(point, evidence)}", *_body(point)]
    return "\n\n".join(blocks) + "\n"


def fenced(text: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def code(text: str, limit: int = 400) -> str:
    """One line of foreign text, as inline code."""
    line = safe_line(text, limit)
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _totals(evidence: Evidence) -> str:
    sentences = [f"{count(len(evidence.points), 'friction point')}."]
    if evidence.skipped_lines:
        sentences.append(f"Skipped {count(evidence.skipped_lines, 'unreadable line')}.")
    sentences += [f"Could not read {code(cause)}." for cause in evidence.unreadable]
    return " ".join(sentences)


def _title(point: Point, evidence: Evidence) -> str:
    place = f"line {point.line}"
    if point.file != evidence.transcript:
        place += f" of {code(os.path.basename(point.file))}"
    names = [code(name) for name in (point.tool, point.skill) if name]
    return " · ".join([point.kind, *names, place])


def _body(point: Point) -> list[str]:
    blocks = [fenced(text) for text in (point.input, point.text) if text]
    if point.nearby:
        calls = (f"line {call.line}: {call.tool} {call.input}" for call in point.nearby)
        blocks += ["The calls around it:", fenced("\n".join(calls))]
    return blocks
