"""Finds where the user stopped the agent, and takes the reason from what they say next."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import users_words as by_words
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals import friction
from retrofit_watch.transcript.failures import Cause

_RESUMES = re.compile(r"\b(?:continu[ea]|resume|proceed|go (?:on|ahead)\b|carry on|prossiga|siga)")


def find(run_event: RunEvent) -> CardDraft:
    """Draft a card for an interrupt."""
    reason = Reason.OWN_TASK if run_event.is_in_task else Reason.OTHER_TASK
    why, summary = explain_stop(run_event, reason, "interrupted by the user")
    return CardDraft(run_event, CardKind.INTERRUPT, Cause.INTERRUPT, run_event.text, why, summary)


def explain_stop(
    stop: RunEvent, why: StepMatch | Reason, summary: str, words: str = ""
) -> tuple[StepMatch | Reason, str]:
    """Return `why` and `summary` for an interrupt or a refusal, revised by what the user said.

    `words` are what the user typed as they refused. Without them, the next prompt is used.
    """
    answer = stop
    if not words:
        answer = _next_event_after(stop)
        if not answer.is_an_answer:
            return why, summary
        words = answer.text
        summary = f"{summary}, then said: {words}"
        if answer.signal:  # The answer is a correction, which has a card of its own.
            return why, summary
        if len(words) < 40 and _RESUMES.search(friction.to_plain(words)):
            return Reason.PAUSE, summary
    if isinstance(why, StepMatch) or why is Reason.KIT:
        return why, summary
    return by_words.find(answer, words), summary


def _next_event_after(stop: RunEvent) -> RunEvent:
    """Return the event that follows an interrupt or a refusal; `stop` itself if none does.

    The results of calls that were already on their way are skipped.
    """
    for later in stop.later:
        was_called_before = 0 < later.called_at < stop.line
        if not was_called_before:
            return later
    return stop
