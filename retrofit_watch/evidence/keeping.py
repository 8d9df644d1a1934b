"""What of a point may be stored, and how a stored one is brought up to today's rules."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.evidence import causes, symptoms
from retrofit_watch.evidence.model import Kind, Point
from retrofit_watch.text.masking import mask, one_line
from retrofit_watch.transcript.failures import Failure


def without_prose(point: Point) -> Point:
    """The point without anything that the assistant wrote in sentences."""
    point = replace(point, load=None, nearby=[])
    if point.kind is Kind.NARRATION:
        return replace(point, text=point.phrase, summary=point.phrase)
    if point.tool and point.tool != "Bash":  # its error can echo its input, or a subagent's report
        point.text = point.text.partition("\n")[0]
    passed = point.passed_later
    point.input = _bare_input(point.input) if point.input else None
    point.passed_later = passed and replace(passed, input=_bare_input(passed.input) or "")
    return point


def redone(kept: Point) -> Point:
    """Masked and summed up anew, from what was kept of it: its transcript is gone."""
    passed, blame = kept.passed_later, kept.blame
    point = replace(
        kept,
        input=kept.input and mask(kept.input),
        text=mask(kept.text),
        summary=mask(kept.summary),
        passed_later=passed and replace(passed, input=mask(passed.input)),
        blame=blame and replace(blame, text=mask(blame.text)),
    )
    if blame and point.blame:
        point.blame.values = tuple(value for value in blame.values if value in point.blame.text)
    failure = Failure(point.text)
    # Only a command's own output is kept whole, and a silent one is named by its input.
    if point.tool == "Bash" and failure.status is not None and failure.output.strip():
        point.cause, summary = causes.diagnose(failure, f"`{one_line(point.input or '', 80)}`")
        point.summary = one_line(summary)
    if point.kind is not Kind.NARRATION:  # whose sentence was not kept
        point.symptom = symptoms.of(point)
    return point


def _bare_input(text: str) -> str | None:
    """A command or a path. Not other tools' arguments, nor a here-document."""
    if text.startswith('{"'):
        return None
    command, heredoc, rest = text.partition("<<")
    return command + heredoc + rest.partition("\n")[0]
