"""A skill that never loaded, because one of its load-time commands failed."""

from __future__ import annotations

from retrofit_watch.rules.failures import causes
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.moment import Moment
from retrofit_watch.transcript.failures import Failure


def find(moment: Moment) -> Card | None:
    if not (moment.matches and moment.matches[0].reason is Reason.LOAD):
        return None
    command, output = Failure(moment.text).failed_at_load
    cause, summary = causes.diagnose(Failure(f"Exit code 1\n{output}"), command)
    # A typed skill leaves no failed call, so the hook counts nothing.
    kind = Kind.TOOL_ERROR if moment.signal else Kind.HIDDEN_FAILURE
    return moment.card(kind, cause, moment.text, moment.matches[0], summary)
