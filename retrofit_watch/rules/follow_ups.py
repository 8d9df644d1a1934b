"""What the user first asks after a skill, or a runner after a phase. It counts once it recurs."""

from __future__ import annotations

from retrofit_watch.runs import requests
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.moment import Moment
from retrofit_watch.transcript.failures import Cause


def find(moment: Moment) -> Card | None:
    if moment.is_copy:
        return None
    if moment.retried_for:
        summary = f'Retried with "{moment.retried_for}"'
        return moment.card(Kind.FOLLOW_UP, Cause.FOLLOW_UP, moment.text, Reason.RETRY, summary)
    if not moment.is_a_follow_up or len(moment.text) > requests.MAX_CHARS:
        return None
    summary = f'You then ask "{moment.text}"'
    return moment.card(Kind.FOLLOW_UP, Cause.FOLLOW_UP, moment.text, Reason.FOLLOW_UP, summary)
