"""A call that returned an error."""

from __future__ import annotations

from retrofit_watch.rules import interrupts
from retrofit_watch.rules.blame import relevance
from retrofit_watch.rules.failures import complaint, fixes
from retrofit_watch.runs.card import Card, Kind, Reason
from retrofit_watch.runs.moment import Moment
from retrofit_watch.signals.tracker import TOOL_ERROR
from retrofit_watch.transcript.failures import Cause, Failure


def find(moment: Moment) -> Card | None:
    if moment.signal != TOOL_ERROR:
        return None
    found = complaint.of_error(moment)
    fix = fixes.find(found)
    why, summary = relevance.judge(found, fix), found.summary
    if found.cause is Cause.REFUSED:
        words = Failure(found.output).users_words
        why, summary = interrupts.explained(moment, why, summary, words)
    is_noise = found.cause is Cause.TOOL_MECHANICS and why is Reason.NOISE
    return moment.card(
        Kind.TOOL_ERROR, found.cause, moment.text, why, summary, fix=fix, noise=is_noise
    )
