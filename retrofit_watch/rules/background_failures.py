"""A step ran in the background, and the client's notice says that it failed."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import causes, fixes
from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs import inputs
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import Moment
from retrofit_watch.text.masking import clean, ends
from retrofit_watch.transcript.events import TaskEnd
from retrofit_watch.transcript.failures import Cause, Failure

_CHECKS = re.compile(r"test|spec\b|lint|check")


def find(moment: Moment) -> Card | None:
    end = moment.event
    assert isinstance(end, TaskEnd)
    if not end.has_failed:
        return None
    output = _output(moment, end.task_id)
    # With no output to tell, a check that fails has most likely found a fault in the code.
    if not output and _CHECKS.search(moment.call.command):
        return None
    failure = Failure(f"Exit code {end.exit_status or 1}\n{output}")
    cause, summary = causes.diagnose(failure, inputs.brief(moment.call))
    found = Complaint(moment, cause, summary, output)
    fix = fixes.find(found)
    why = relevance.judge(found, fix)
    if not (isinstance(why, Match) or why is Reason.KIT):
        return None
    text = f"{end.text}\n{output}".strip()
    return moment.card(Kind.HIDDEN_FAILURE, Cause.IN_BACKGROUND, text, why, summary, fix=fix)


def _output(moment: Moment, task: str) -> str:
    """The notice has none of it, but the agent may go on to read it."""
    readings = (e for e in moment.later if task and not e.signal and task in inputs.raw(e.call))
    text = next((clean(ends(each.text)) for each in readings), "")
    return re.sub(r"(?m)^ *\d+[\t→]", "", text)
