"""Judges how close a failure is to the skill, by the call, the skill's text and what followed."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import command, hook, name, parameter, path, script, shell_line
from retrofit_watch.rules.failures import causes, expected
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import FixKind, Reason, Relevance
from retrofit_watch.runs.card_drafts import FixDraft
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.failures import Cause

# The finders are tried in this order, and the first match wins.
_BLAME = (
    command.find,
    script.find,
    shell_line.find,
    parameter.find,
    name.find,
    path.find,
    hook.find,
)

# Matches a full disk, and what git and its hosts say of diverged branches or of work in the way.
_BAD_STATE = re.compile(
    r"No space left|CONFLICT|could not apply|unmerged|not mergeable|failed to push some refs"
    r"|would be overwritten"
    r"|resolve your current index|cannot lock ref|index\.lock|already (?:used by|checked out)"
)
# Matches a checker's count of its findings, such as "3 warnings".
_TALLY = re.compile(r"\b\d+ (?:errors?|warnings?|problems?|issues?|violations?|offenses?)\b")
_CHECKER = re.compile(r"lint|validat|pre-commit")
# With these words, as in `npm audit` or `gh pr checks`, the exit status sums up a report.
_REPORTING = frozenset(("audit", "outdated", "checks", "--check", "--exit-status"))
# These programs only look for a file or read it.
_LOOKING = frozenset(("cd", "ls", "stat", "find", "cat", "head", "tail", "wc"))


def judge(diagnosis: Diagnosis, fix: FixDraft | None) -> StepMatch | Reason:
    """Return the match to blame if the failure is the skill's doing, or else the card's reason."""
    verdict = _judge_without_fix(diagnosis)
    if isinstance(verdict, Reason) and verdict.relevance is Relevance.FAR:
        return verdict
    fix_kind = fix.how if fix and not fix.is_probable else None
    # If the same command passed after edits, the command was right and the code was wrong.
    if fix_kind is FixKind.AFTER_EDITS:
        return Reason.RED_GREEN
    if causes.is_about_code(diagnosis.summary) and fix_kind is not FixKind.CHANGED:
        return Reason.RED_GREEN
    return verdict


def _judge_without_fix(diagnosis: Diagnosis) -> StepMatch | Reason:
    """Judge a failure by the call and the skill's text alone, ignoring what came after."""
    if diagnosis.cause is Cause.TOOL_MECHANICS:
        return parameter.find(diagnosis) or Reason.NOISE
    run_event = diagnosis.run_event
    is_circumstance = _is_circumstance(diagnosis)
    match = _find_blame(diagnosis)
    is_bundled_script = match is not None and match.reason is Reason.SCRIPT
    if diagnosis.cause is Cause.TEST_FAILURE and not is_bundled_script:
        return Reason.RED_GREEN
    if _is_checker_report(diagnosis):
        return Reason.RED_GREEN
    if match and expected.is_provided_for(diagnosis, match):
        return Reason.EXPECTED
    if match:
        return Reason.OWN_TASK if is_circumstance else match
    if not run_event.is_in_task:
        return Reason.OTHER_TASK
    if diagnosis.cause is Cause.BLOCKED:
        return Reason.NOISE
    if expected.is_probe(diagnosis):
        return Reason.PROBE
    if _is_kit_failure(diagnosis) and not is_circumstance:
        return Reason.KIT
    # Every task has such failures. They count only where the skill may have sent the agent there.
    if not run_event.is_close and is_circumstance:
        return Reason.CIRCUMSTANCE
    if not run_event.is_close and _is_failed_file_lookup(diagnosis):
        return Reason.PROBE
    return Reason.OWN_TASK


def _find_blame(diagnosis: Diagnosis) -> StepMatch | None:
    """Return the first match that any of the finders makes for the failure."""
    if diagnosis.cause is Cause.REFUSED and _only_looks(diagnosis):
        return None  # The user wanted to say something, and this call was in the way.
    for find in _BLAME:
        if match := find(diagnosis):
            return match
    return None


def _only_looks(diagnosis: Diagnosis) -> bool:
    """Tell whether a call could have changed nothing."""
    if diagnosis.call.command:
        return not any(map(expected.acts, diagnosis.run_event.segments))
    return bool(diagnosis.call.sought_path) and not diagnosis.call.writes_a_file


def _is_circumstance(diagnosis: Diagnosis) -> bool:
    """Tell whether the network, a timeout, the disk or git's state caused the failure.

    Such a failure is not the skill's doing, even when the skill prescribed the call.
    """
    is_remote = diagnosis.cause in (Cause.NETWORK, Cause.TIMEOUT)
    return is_remote or _BAD_STATE.search(diagnosis.summary) is not None


def _is_kit_failure(diagnosis: Diagnosis) -> bool:
    """Tell whether the program that failed is the kit's own."""
    kit = diagnosis.run_event.kit
    programs = {base_name(segment.program) for segment in diagnosis.suspects.values()}
    return kit is not None and programs == {kit.source.owner}


def _is_checker_report(diagnosis: Diagnosis) -> bool:
    """Tell whether the failure is only a checker, such as a linter, reporting its findings."""
    if not diagnosis.call.command or diagnosis.cause not in (Cause.NONZERO_EXIT, Cause.OTHER):
        return False
    if _TALLY.search(diagnosis.summary):
        return True
    if causes.is_exception(diagnosis.summary):
        return False
    suspects = diagnosis.suspects.values()
    if any(not _REPORTING.isdisjoint(segment.words[1:]) for segment in suspects):
        return not causes.is_complaint(diagnosis.summary)
    if diagnosis.output.count("\n") < 5:
        return False
    words = (base_name(word) for segment in suspects for word in segment.words[:3])
    return any(map(_CHECKER.search, words))


def _is_failed_file_lookup(diagnosis: Diagnosis) -> bool:
    """Tell whether the call only looked for a file that was not there."""
    if not diagnosis.call.command:
        return diagnosis.cause is Cause.NOT_FOUND and bool(diagnosis.call.path)
    programs = {segment.program for segment in diagnosis.suspects.values()}
    return (
        bool(programs)
        and programs <= _LOOKING
        and diagnosis.cause in (Cause.NOT_FOUND, Cause.NONZERO_EXIT)
    )
