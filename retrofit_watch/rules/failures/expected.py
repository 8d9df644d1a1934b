"""Recognises harmless failures: a probe's answer, or a failure that the skill expects."""

from __future__ import annotations

import re

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import NO_MESSAGE, Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

# The exit status of these programs is their answer.
_ASKING = frozenset(
    ("test", "[", "[[", "which", "command", "type", "grep", "rg", "pgrep", "diff", "cmp", "where")
)
# These words make any command a question.
_QUESTIONS = frozenset(
    ("whoami", "--version", "--help", "--verify", "--exit-code", "--quiet", "--is-ancestor")
)

# Matches the start of a condition, in English or Portuguese.
_IF = r"\b(?:if|when|unless|in case|should|se|caso|quando)\b[^.\n]{0,80}?"
# Matches a skill's words that allow for a failure, such as "if it fails" or "fall back".
_ALLOWS_FAILURE = re.compile(
    rf"{_IF}\b(?:fails?|failed|errors?|non-?zero|not (?:logged|authenticated|work))\b"
    rf"|{_IF}\b(?:falhar?|falhe|der erro)\b|\b(?:pode|deve) falhar"
    r"|\b(?:on|in case of) (?:failure|error)|\bexpected:? (?:fail|error|404)"
    r"|\b(?:may|might|will|must|should|expected to) (?:fail|error)|\bfall(?:s|ing)? ?back\b",
    re.IGNORECASE,
)
# Matches a skill's words that allow for something missing, such as "if it exists" or "optional".
_ALLOWS_ABSENCE = re.compile(
    rf"{_IF}\b(?:missing|absent|exists?|present|not found|(?:un)?available|installed)\b"
    rf"|{_IF}\b(?:exist[ai]r?|houver)\b|\b(?:optional(?:ly)?|if any|whether|opcional)\b",
    re.IGNORECASE,
)
# Matches a shell's test for a program, as part of a condition. The group is the program.
_PROGRAM_CHECK = re.compile(
    r"""(?:command -v|which|type|hash) ["']?([\w.+-]+)["']? *(?:[>&|;)]|\d>)"""
)
# Matches a code such as `ENOENT`.
_ERROR_CODE = re.compile(r"\bE[A-Z]{3,15}\b(?<!ERROR)(?<!EXIT)")


def is_probe(diagnosis: Diagnosis) -> bool:
    """Tell whether the call only asked a question, and the failure is the answer."""
    suspects = diagnosis.suspects.values()
    if diagnosis.cause is Cause.USAGE or not suspects:
        return False
    return all(map(_is_question, suspects))


def acts(segment: Segment) -> bool:
    """Tell whether a segment may change something, and does not only look or ask."""
    return not (shell_words.changes_nothing(segment) or _is_question(segment))


def allows_absence(match: StepMatch) -> bool:
    """Tell whether the text around a step says that what it names may not be there."""
    return _ALLOWS_ABSENCE.search(match.context) is not None


def is_provided_for(diagnosis: Diagnosis, match: StepMatch) -> bool:
    """Tell whether the matched skill expects this failure, or the command guards against it.

    `|| true` does not excuse a usage error or a missing program, since the step never did its job.
    """
    if _is_error_in_skill(diagnosis, match.loaded_file.text):
        return True
    if diagnosis.cause is Cause.USAGE:
        return False
    if diagnosis.is_missing_program_error:
        is_optional = re.search(r"(?i)\bif\b[^.\n]{0,80}\b(?:installed|available)", match.context)
        return is_probe(diagnosis) or bool(is_optional) or _is_looked_for_first(diagnosis, match)
    suspects = diagnosis.suspects.values()
    is_silenced = diagnosis.summary.endswith(NO_MESSAGE) and any(
        segment.is_guarded for segment in suspects
    )
    is_step_guarded = any(command.is_guarded for command, _ in match.fits.values())
    if is_silenced or is_step_guarded or is_probe(diagnosis):
        return True
    if not diagnosis.run_event.signal and {segment.program for segment in suspects} == {"ls"}:
        # The agent's own `ls x; …` only asked whether the path exists.
        return match.reason is Reason.PATH
    if diagnosis.cause is Cause.NOT_FOUND:
        # A skill's "if it fails" does not mean "if I gave the wrong path".
        return allows_absence(match)
    return diagnosis.cause is not Cause.REFUSED and bool(_ALLOWS_FAILURE.search(match.context))


def _is_looked_for_first(diagnosis: Diagnosis, match: StepMatch) -> bool:
    """Tell whether the skill checks that the missing program is there, before the matched step."""
    above = "\n".join(
        match.loaded_file.text.split("\n")[: match.step.span.stop] if match.step else ()
    )
    programs = {base_name(segment.program) for segment in diagnosis.suspects.values()}
    return not programs.isdisjoint(_PROGRAM_CHECK.findall(above))


def _is_question(segment: Segment) -> bool:
    """Tell whether the segment answers a question by its exit status, as `test` or `which` does."""
    words = segment.words
    return (
        words[0] in _ASKING or not _QUESTIONS.isdisjoint(words) or words[1:3] == ["auth", "status"]
    )


def _is_error_in_skill(diagnosis: Diagnosis, skill_text: str) -> bool:
    """Tell whether the skill's text quotes this error's message or its code."""
    message = diagnosis.summary.rpartition(": ")[2].strip(" .").casefold()
    is_specific = (
        len(message.split()) >= 3
        and "no such file" not in message
        and message not in diagnosis.call.command.casefold()
    )
    if is_specific and message in skill_text.casefold():
        return True
    codes = _ERROR_CODE.findall(diagnosis.output[:20_000])
    return any(code in skill_text and f"code {code}" in diagnosis.output for code in codes)
