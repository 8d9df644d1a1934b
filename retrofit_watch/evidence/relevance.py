"""How close a failed call is to the skill: first by the call, then by what followed it."""

from __future__ import annotations

import re

from retrofit_watch.evidence import causes, expected
from retrofit_watch.evidence.attempts import Attempt, Complaint
from retrofit_watch.evidence.blame import Tie
from retrofit_watch.evidence.model import How, Point, Reason, Relevance
from retrofit_watch.evidence.notebook import Notebook
from retrofit_watch.skills.source import Source
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.failures import Cause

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


def at_once(attempt: Attempt, tie: Tie | None, notebook: Notebook) -> Reason:
    complaint, task = attempt.complaint, notebook.task
    assert complaint
    if complaint.cause is Cause.TOOL_MECHANICS:
        return Reason.NOISE
    is_bundled = tie is not None and tie.reason is Reason.SCRIPT
    if (complaint.cause is Cause.TEST_FAILURE and not is_bundled) or _is_a_report(attempt):
        return Reason.RED_GREEN
    if tie and expected.is_provided_for(attempt, tie):
        return Reason.EXPECTED
    if tie:
        return Reason.OWN_TASK if _is_circumstance(complaint) else tie.reason
    if not (notebook.current and task.goes_on):
        return Reason.OTHER_TASK
    if complaint.cause is Cause.BLOCKED:
        return Reason.NOISE
    if expected.is_probe(attempt):
        return Reason.PROBE
    if _is_the_kits(attempt, notebook.current) and not _is_circumstance(complaint):
        return Reason.KIT
    # Every task has these. They count only where the skill may have sent the agent there.
    if not task.is_close and _is_circumstance(complaint):
        return Reason.CIRCUMSTANCE
    if not task.is_close and expected.is_a_look(attempt) and not _names_its(attempt, notebook):
        return Reason.PROBE
    return Reason.OWN_TASK


def in_hindsight(point: Point) -> Reason:
    """If the same command passed after edits, it was right and the code was wrong."""
    if point.relevance is Relevance.FAR or not point.tool:
        return point.reason
    how = point.passed_later and point.passed_later.how
    is_the_code = causes.is_about_code(point.summary) and how is not How.CHANGED
    return Reason.RED_GREEN if how is How.AFTER_EDITS or is_the_code else point.reason


def is_worth_a_hint(complaint: Complaint) -> bool:
    """With no tie, only a command that was itself wrong, or that did nothing but fail."""
    is_wrong = complaint.cause is Cause.USAGE or complaint.is_of_a_missing_program
    is_all = complaint.output.strip() == complaint.summary and complaint.summary.startswith("fatal")
    return is_wrong or is_all or "HTTP 404" in complaint.summary


def _is_circumstance(complaint: Complaint) -> bool:
    """The world's doing, even when the skill prescribed the call."""
    is_remote = complaint.cause in (Cause.NETWORK, Cause.TIMEOUT)
    return is_remote or _STATE.search(complaint.summary) is not None


def _is_the_kits(attempt: Attempt, current: Source) -> bool:
    """A kit has no text to blame, but its program is its own."""
    programs = {base_name(each.program) for each in attempt.suspected}
    return current.kind == "kit" and programs == {current.ref}


def _is_a_report(attempt: Attempt) -> bool:
    """A checker that exits with its findings has done its job."""
    complaint = attempt.complaint
    assert complaint
    if not attempt.call.command or complaint.cause not in (Cause.NONZERO_EXIT, Cause.OTHER):
        return False
    if _TALLY.search(complaint.summary):
        return True
    if causes.is_exception(complaint.summary):
        return False
    if any(not _REPORTING.isdisjoint(each.words[1:]) for each in attempt.suspected):
        return not causes.is_complaint(complaint.summary)
    words = (base_name(w) for each in attempt.suspected for w in each.words[:3])
    return complaint.output.count("\n") >= 5 and any(map(_CHECKER.search, words))


def _names_its(attempt: Attempt, notebook: Notebook) -> bool:
    """Whether the skill has the name of a file that was looked for."""
    sought = [attempt.call.path, *(word for each in attempt.suspected for word in each.words[1:])]
    names = [base_name(each) for each in sought[:10] if "/" in each or "\\" in each]
    pages = notebook.playbook.pages_of(notebook.current)
    return any(name in page.text for name in names if len(name) > 5 for page in pages)
