"""Failures that are no news: a probe's, or one that the skill expects and goes on to handle."""

from __future__ import annotations

import re

from retrofit_watch.evidence.attempts import Attempt
from retrofit_watch.evidence.blame import Tie
from retrofit_watch.evidence.causes import NO_MESSAGE
from retrofit_watch.evidence.model import Reason
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

# Programs whose exit status is their answer.
_ASKING = frozenset(
    ("test", "[", "[[", "which", "command", "type", "grep", "rg", "pgrep", "diff", "cmp", "where")
)
_LOOKING = frozenset(("cd", "ls", "stat", "find", "cat", "head", "tail", "wc"))
_QUESTIONS = frozenset(
    ("whoami", "--version", "--help", "--verify", "--exit-code", "--quiet", "--is-ancestor")
)

_IF = r"\b(?:if|when|unless|in case|should|se|caso|quando)\b[^.\n]{0,80}?"
_FAILS = re.compile(
    rf"{_IF}\b(?:fails?|failed|errors?|non-?zero|not (?:logged|authenticated|work))\b"
    rf"|{_IF}\b(?:falhar?|falhe|der erro)\b|\b(?:pode|deve) falhar"
    r"|\b(?:on|in case of) (?:failure|error)|\bexpected:? (?:fail|error|404)"
    r"|\b(?:may|might|will|must|should|expected to) (?:fail|error)|\bfall(?:s|ing)? ?back\b",
    re.IGNORECASE,
)
_IS_ABSENT = re.compile(
    rf"{_IF}\b(?:missing|absent|exists?|present|not found|(?:un)?available|installed)\b"
    rf"|{_IF}\b(?:exist[ai]r?|houver)\b|\b(?:optional(?:ly)?|if any|whether|opcional)\b",
    re.IGNORECASE,
)
_ERROR_CODE = re.compile(r"\bE[A-Z]{3,15}\b(?<!ERROR)(?<!EXIT)")


def is_probe(attempt: Attempt) -> bool:
    """Whether the call only asked a question, and the failure is the answer."""
    assert attempt.complaint
    if attempt.complaint.cause is Cause.USAGE:
        return False
    return bool(attempt.suspects) and all(map(_asks, attempt.suspected))


def is_a_look(attempt: Attempt) -> bool:
    """Whether it looked for a file where there was none."""
    assert attempt.complaint
    if not attempt.call.command:
        return attempt.complaint.cause is Cause.NOT_FOUND and bool(attempt.call.path)
    return all(
        each.program in _LOOKING for each in attempt.suspected
    ) and attempt.complaint.cause in (
        Cause.NOT_FOUND,
        Cause.NONZERO_EXIT,
    )


def is_provided_for(attempt: Attempt, tie: Tie) -> bool:
    """`|| true` does not excuse a usage error or a missing program: the step never did its job."""
    complaint = attempt.complaint
    assert complaint
    context = tie.step.context if tie.step else ""
    if _is_quoted(complaint.summary, complaint.output, tie):
        return True
    if complaint.cause is Cause.USAGE:
        return False
    if complaint.is_of_a_missing_program:
        return is_probe(attempt) or bool(
            re.search(r"\bif\b[^.\n]{0,80}\b(?:installed|available)", context, re.I)
        )
    is_hushed = complaint.summary.endswith(NO_MESSAGE) and any(
        e.is_guarded for e in attempt.suspected
    )
    if tie.is_guarded or is_hushed or is_probe(attempt):
        return True
    if not attempt.result.failed and {each.program for each in attempt.suspected} == {"ls"}:
        return tie.reason is Reason.PATH  # the agent's own `ls x; …` asked whether it is there
    if complaint.cause is Cause.NOT_FOUND:  # "if it fails" does not mean "if I gave the wrong path"
        return allows_for_absence(tie)
    return complaint.cause is not Cause.REFUSED and bool(_FAILS.search(context))


def allows_for_absence(tie: Tie) -> bool:
    return tie.step is not None and is_optional(tie.step.context)


def is_optional(words: str) -> bool:
    return _IS_ABSENT.search(words) is not None


def _asks(segment: Segment) -> bool:
    words = segment.words
    return (
        segment.program in _ASKING
        or not _QUESTIONS.isdisjoint(words)
        or words[1:3] == ["auth", "status"]
    )


def _is_quoted(summary: str, output: str, tie: Tie) -> bool:
    """Whether the skill has this very error in its text."""
    message = summary.rpartition(": ")[2].strip(" .").casefold()
    if len(message.split()) >= 3 and message in tie.page.folded and "no such file" not in message:
        return True
    return any(
        code in tie.page.text
        for code in _ERROR_CODE.findall(output[:20_000])
        if f"code {code}" in output
    )
