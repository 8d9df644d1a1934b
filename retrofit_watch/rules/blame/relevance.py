"""How close a complaint is to the skill: by the call, by the skill's text, and by what followed."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import command, hook, name, parameter, path, script, shell_line
from retrofit_watch.rules.failures import causes, expected
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Fix, FixKind, Reason, Relevance
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.failures import Cause

_BLAME = (
    command.find,
    script.find,
    shell_line.find,
    parameter.find,
    name.find,
    path.find,
    hook.find,
)

# What git and its hosts say of branches that have grown apart or of work in the way; a full disk.
_STATE = re.compile(
    r"No space left|CONFLICT|could not apply|unmerged|not mergeable|failed to push some refs"
    r"|would be overwritten"
    r"|resolve your current index|cannot lock ref|index\.lock|already (?:used by|checked out)"
)
_TALLY = re.compile(r"\b\d+ (?:errors?|warnings?|problems?|issues?|violations?|offenses?)\b")
_CHECKER = re.compile(r"lint|validat|pre-commit")
# As in `npm audit` and `gh pr checks`, whose exit status sums up what they list.
_REPORTING = frozenset(("audit", "outdated", "checks", "--check", "--exit-status"))
_LOOKING = frozenset(("cd", "ls", "stat", "find", "cat", "head", "tail", "wc"))


def judge(complaint: Diagnosis, fix: Fix | None) -> StepMatch | Reason:
    """A match only for a complaint that is the skill's doing."""
    why = _at_once(complaint)
    if isinstance(why, Reason) and why.relevance is Relevance.FAR:
        return why
    # If the same command passed after edits, it was right and the code was wrong.
    how = fix.how if fix and not fix.is_probable else None
    is_the_code = causes.is_about_code(complaint.summary) and how is not FixKind.CHANGED
    return Reason.RED_GREEN if how is FixKind.AFTER_EDITS or is_the_code else why


def _at_once(complaint: Diagnosis) -> StepMatch | Reason:
    if complaint.cause is Cause.TOOL_MECHANICS:
        return parameter.find(complaint) or Reason.NOISE
    run_event, is_circumstance = complaint.run_event, _is_circumstance(complaint)
    match = next(filter(None, (find(complaint) for find in _BLAME)), None)
    is_bundled = match is not None and match.reason is Reason.SCRIPT
    if (complaint.cause is Cause.TEST_FAILURE and not is_bundled) or _is_a_report(complaint):
        return Reason.RED_GREEN
    if match and expected.is_provided_for(complaint, match):
        return Reason.EXPECTED
    if match:
        return Reason.OWN_TASK if is_circumstance else match
    if not run_event.is_in_task:
        return Reason.OTHER_TASK
    if complaint.cause is Cause.BLOCKED:
        return Reason.NOISE
    if expected.is_probe(complaint):
        return Reason.PROBE
    if _is_the_kits(complaint) and not is_circumstance:
        return Reason.KIT
    # Every task has these. They count only where the skill may have sent the agent there.
    if not run_event.is_close and is_circumstance:
        return Reason.CIRCUMSTANCE
    if not run_event.is_close and _is_a_look(complaint):
        return Reason.PROBE
    return Reason.OWN_TASK


def _is_circumstance(complaint: Diagnosis) -> bool:
    """The world's doing, even when the skill prescribed the call."""
    is_remote = complaint.cause in (Cause.NETWORK, Cause.TIMEOUT)
    return is_remote or _STATE.search(complaint.summary) is not None


def _is_the_kits(complaint: Diagnosis) -> bool:
    """Tell whether it is the kit's own program that failed."""
    kit = complaint.run_event.kit
    programs = {base_name(each.program) for each in complaint.suspects.values()}
    return kit is not None and programs == {kit.source.owner}


def _is_a_report(complaint: Diagnosis) -> bool:
    """A checker that exits with its findings has done its job."""
    if not complaint.call.command or complaint.cause not in (Cause.NONZERO_EXIT, Cause.OTHER):
        return False
    if _TALLY.search(complaint.summary):
        return True
    if causes.is_exception(complaint.summary):
        return False
    suspects = complaint.suspects.values()
    if any(not _REPORTING.isdisjoint(each.words[1:]) for each in suspects):
        return not causes.is_complaint(complaint.summary)
    words = (base_name(word) for each in suspects for word in each.words[:3])
    return complaint.output.count("\n") >= 5 and any(map(_CHECKER.search, words))


def _is_a_look(complaint: Diagnosis) -> bool:
    """Whether it looked for a file where there was none."""
    if not complaint.call.command:
        return complaint.cause is Cause.NOT_FOUND and bool(complaint.call.path)
    programs = {each.program for each in complaint.suspects.values()}
    return (
        bool(programs)
        and programs <= _LOOKING
        and complaint.cause in (Cause.NOT_FOUND, Cause.NONZERO_EXIT)
    )
