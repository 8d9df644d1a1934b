"""A search for a file that the skill gives found nothing, which the client calls no error."""

from __future__ import annotations

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import fixes
from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs.card import Card, Kind
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import Moment
from retrofit_watch.transcript.failures import Cause


def find(moment: Moment) -> Card | None:
    call = moment.call
    is_a_search = call.tool == "Glob" and call.sought != call.path and moment.is_in_task
    if not (is_a_search and moment.text.startswith("No files found")):
        return None
    found = Complaint(moment, Cause.NOT_FOUND, f"no file is at {call.sought}", moment.text)
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if not isinstance(why, Match):
        return None
    return moment.card(Kind.HIDDEN_FAILURE, found.cause, moment.text, why, found.summary, fix=fix)
