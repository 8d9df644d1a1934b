"""Failures that are no news: a probe's, or one that the skill expects and goes on to handle."""

from __future__ import annotations

import re

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import NO_MESSAGE, Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

# Programs whose exit status is their answer.
_ASKING = frozenset(
    ("test", "[", "[[", "which", "command", "type", "grep", "rg", "pgrep", "diff", "cmp", "where")
)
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


def is_probe(complaint: Diagnosis) -> bool:
    """Whether the call only asked a question, and the failure is the answer."""
    suspects = complaint.suspects.values()
    return complaint.cause is not Cause.USAGE and bool(suspects) and all(map(_asks, suspects))


def is_provided_for(complaint: Diagnosis, match: StepMatch) -> bool:
    """`|| true` does not excuse a usage error or a missing program: the step never did its job."""
    if _is_quoted(complaint, match.loaded_file.text):
        return True
    if complaint.cause is Cause.USAGE:
        return False
    if complaint.is_of_a_missing_program:
        is_optional = re.search(r"(?i)\bif\b[^.\n]{0,80}\b(?:installed|available)", match.context)
        return is_probe(complaint) or bool(is_optional)
    suspects = complaint.suspects.values()
    is_hushed = complaint.summary.endswith(NO_MESSAGE) and any(e.is_guarded for e in suspects)
    if is_hushed or is_probe(complaint) or any(each.is_guarded for each, _ in match.fits.values()):
        return True
    if not complaint.run_event.signal and {each.program for each in suspects} == {"ls"}:
        return match.reason is Reason.PATH  # the agent's own `ls x; …` asked whether it is there
    if complaint.cause is Cause.NOT_FOUND:  # "if it fails" does not mean "if I gave the wrong path"
        return bool(_IS_ABSENT.search(match.context))
    return complaint.cause is not Cause.REFUSED and bool(_FAILS.search(match.context))


def _asks(segment: Segment) -> bool:
    words = segment.words
    return (
        words[0] in _ASKING or not _QUESTIONS.isdisjoint(words) or words[1:3] == ["auth", "status"]
    )


def _is_quoted(complaint: Diagnosis, skill: str) -> bool:
    """Whether the skill has this very error in its text."""
    message, output = complaint.summary.rpartition(": ")[2].strip(" .").casefold(), complaint.output
    is_its_own = "no such file" not in message and message not in complaint.call.command.casefold()
    if len(message.split()) >= 3 and is_its_own and message in skill.casefold():
        return True
    codes = _ERROR_CODE.findall(output[:20_000])
    return any(code in skill and f"code {code}" in output for code in codes)
