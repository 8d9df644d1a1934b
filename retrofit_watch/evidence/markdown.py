"""Evidence as Markdown. Transcript text appears only inside a fence that it cannot close."""

from __future__ import annotations

import os

from retrofit_watch.evidence import cards
from retrofit_watch.evidence.model import (
    Evidence,
    Point,
    Relevance,
)
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count, repeated


def render(evidence: Evidence, depth: int = 1) -> str:
    heading = "#" * depth
    source = code(evidence.transcript) if evidence.transcript else "an imported run"
    blocks = [f"{heading} Evidence from {source}", _totals(evidence)]
    shown = [each for each in evidence.cards if each.relevance is not Relevance.FAR]
    shown.sort(key=lambda each: each.relevance is not Relevance.TIED)
    for number, (point, times) in enumerate(cards.collapse(shown), 1):
        blocks += [f"{heading}# {number}. {_title(point, times, evidence)}", *body(point)]
    if far := [each for each in evidence.cards if each.relevance is Relevance.FAR]:
        lines = (
            f"{repeated(_place(point, evidence), times)}: {point.summary}"
            for point, times in cards.collapse(far)
        )
        title = f"{heading}# Noise and other tasks: {cards.describe_folded(far)}"
        blocks += [title, fenced("\n".join(lines))]
    return "\n\n".join(blocks) + "\n"


def _totals(evidence: Evidence) -> str:
    sentences = [f"{count(len(evidence.points), 'friction point')}."]
    if evidence.hints:
        sentences.append(f"{count(len(evidence.hints), 'hint')}, which the hook cannot count.")
    if job := cards.describe_job(evidence.job):
        sentences.append(f"The job: {code(job)}.")
    if evidence.skipped_lines:
        sentences.append(f"Skipped {count(evidence.skipped_lines, 'unreadable line')}.")
    sentences += [f"Could not read {code(cause)}." for cause in evidence.unreadable]
    return " ".join(sentences)


def _title(point: Point, times: int, evidence: Evidence) -> str:
    names = [code(name) for name in (point.tool, point.skill) if name]
    place = _place(point, evidence)
    place = place if point.file == evidence.transcript else code(place)
    return " · ".join([repeated(cards.cause_of(point), times), *names, place])


def _place(point: Point, evidence: Evidence) -> str:
    if point.file == evidence.transcript:
        return f"line {point.line}"
    return f"line {point.line} of {safe_line(os.path.basename(point.file))}"


def body(point: Point) -> list[str]:
    blocks = [f"Summary: {code(point.summary)}", f"{cards.why(point)}."]
    blocks += ["Copied in by a fork."] * point.copied
    blocks += [fenced(text) for text in (point.input, point.text) if text]
    if blame := point.blame:
        now = f"line {blame.line}" if blame.line else "a line that it no longer has"
        blocks += [f"From {code(blame.path)}, {now}:", fenced(blame.text)]
    if point.fix:
        blocks += [f"{cards.describe_fix(point)}:", fenced(point.fix.input)]
    elif point.tool:
        blocks.append(f"{cards.describe_fix(point)}.")
    if point.nearby:
        calls = (f"line {call.line}: {call.tool} {call.input}" for call in point.nearby)
        blocks += ["The calls around it:", fenced("\n".join(calls))]
    return blocks
