"""What of a point may be stored, and how a stored one is brought up to today's rules."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.evidence import causes, symptoms
from retrofit_watch.evidence.model import Kind, Point
from retrofit_watch.text.masking import mask, one_line
from retrofit_watch.transcript.failures import Failure

# What the assistant wrote for people, inside a command: a commit's message, or a comment's body.
_MESSAGE = re.compile(
    r"""((?<!\S)(?:-[a-z]?m|--(?:message|body|title|notes|description|comment))[ =]|\bbody=)"""
    r"""(?:"(?=[^"]{0,200}\s)(?:[^"\\]|\\.)*"?|'(?=[^']{0,200}\s)[^']*'?)""",
    re.DOTALL,
)


def without_prose(point: Point) -> Point:
    """The point without anything that the assistant wrote in sentences."""
    point = replace(point, load=None, spot=None, nearby=[])
    if point.kind is Kind.NARRATION:
        return replace(point, text=point.phrase, summary=point.phrase)
    if point.tool and not point.is_of_a_command:
        point.text = point.text.partition("\n")[0]  # it can echo its input, or a subagent's report
    if point.input and point.summary.startswith(("`", "refused `")):  # it quotes the command
        short, bare = (f"`{one_line(each, 80)}`" for each in (point.input, _bare(point.input)))
        point.summary = point.summary.replace(short, bare)
    return _with_inputs(point, _bare)


def without_messages(command: str) -> str:
    return _MESSAGE.sub(r'\1"…"', command)


def redone(kept: Point) -> Point:
    """Masked and summed up anew, from what was kept of it: its transcript is gone."""
    point = replace(_with_inputs(kept, mask), text=mask(kept.text), summary=mask(kept.summary))
    if blame := kept.blame:
        text = mask(blame.text)
        point.blame = replace(blame, text=text, values=tuple(v for v in blame.values if v in text))
    failure = Failure(point.text)
    # Only a command's own output is kept whole, and a silent one is named by its input.
    if point.is_of_a_command and failure.status is not None and failure.output.strip():
        point.cause, summary = causes.diagnose(failure, f"`{one_line(point.input or '', 80)}`")
        point.summary = one_line(summary)
    if point.kind is not Kind.NARRATION:  # whose sentence was not kept
        point.symptom = symptoms.of(point)
    return point


def _with_inputs(point: Point, change: Callable[[str], str]) -> Point:
    passed, probable = (
        each and replace(each, input=change(each.input))
        for each in (point.passed_later, point.probable_fix)
    )
    changed = change(point.input or "") or None
    return replace(point, input=changed, passed_later=passed, probable_fix=probable)


def _bare(text: str) -> str:
    """A command or a path. Not other tools' arguments, a here-document or a message."""
    if text.startswith('{"'):
        return ""
    command, heredoc, rest = without_messages(text).partition("<<")
    return command + heredoc + rest.partition("\n")[0]
