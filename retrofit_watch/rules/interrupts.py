"""The user stopped the agent. What they say next tells why."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import words as by_words
from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals import friction
from retrofit_watch.transcript.failures import Cause

_RESUMES = re.compile(r"\b(?:continu[ea]|resume|proceed|go (?:on|ahead)\b|carry on|prossiga|siga)")


def find(run_event: RunEvent) -> CardDraft:
    why = Reason.OWN_TASK if run_event.is_in_task else Reason.OTHER_TASK
    explanation = explained(run_event, why, "interrupted by the user")
    return CardDraft(run_event, CardKind.INTERRUPT, Cause.INTERRUPT, run_event.text, *explanation)


def explained(
    stop: RunEvent, why: StepMatch | Reason, summary: str, words: str = ""
) -> tuple[StepMatch | Reason, str]:
    """An interrupt or a refusal, in the light of these words, or else of the next prompt."""
    said = stop
    if not words:
        # The results of calls that were already on their way can come between the two.
        said = next((each for each in stop.later if not 0 < each.called_at < stop.line), stop)
        if not said.is_an_answer:
            return why, summary
        words, summary = said.text, f"{summary}, then said: {said.text}"
        if said.signal:  # a correction, which has a card of its own
            return why, summary
        if len(words) < 40 and _RESUMES.search(friction.plain(words)):
            return Reason.PAUSE, summary
    is_tied = isinstance(why, StepMatch) or why is Reason.KIT
    return why if is_tied else by_words.find(said, words), summary
