"""The first thing that the user asks after a skill. Only across runs can it mean anything."""

from __future__ import annotations

from retrofit_watch.runs import requests
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.moment import Moment
from retrofit_watch.transcript.failures import Cause


def find(moment: Moment) -> Card | None:
    if not moment.is_a_follow_up or moment.is_copy or len(moment.text) > requests.MAX_CHARS:
        return None
    summary = f'You then ask "{moment.text}"'
    return moment.card(Kind.FOLLOW_UP, Cause.FOLLOW_UP, moment.text, Reason.FOLLOW_UP, summary)
