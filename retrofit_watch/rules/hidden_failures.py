"""A command that went wrong and exited 0: a pipeline has the status of its last command."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import complaint, fixes
from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import Moment
from retrofit_watch.transcript.failures import Cause


def find(moment: Moment) -> Card | None:
    if moment.goes_on or not (moment.matches or moment.is_in_task):
        return None
    found = complaint.in_output(moment)
    if found is None:
        return None
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if isinstance(why, Match) or why is Reason.KIT or (why is Reason.OWN_TASK and _is_wrong(found)):
        kind = Kind.HIDDEN_FAILURE
        return moment.card(kind, found.cause, moment.text, why, found.summary, fix=fix)
    return None


def _is_wrong(found: Complaint) -> bool:
    """With no tie, only a command that was itself wrong, or that did nothing but fail, counts."""
    is_wrong = found.cause is Cause.USAGE or found.is_of_a_missing_program
    is_all = found.output.strip() == found.summary and found.summary.startswith("fatal")
    return is_wrong or is_all or "HTTP 404" in found.summary
