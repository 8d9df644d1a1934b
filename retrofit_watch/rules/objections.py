"""Finds where the user corrects the agent, or pushes back in words that the hook does not count."""

from __future__ import annotations

import re

from retrofit_watch.rules.blame import users_words as by_words
from retrofit_watch.runs.card import CardKind
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.signals import friction
from retrofit_watch.transcript.events import Prompt, Reply
from retrofit_watch.transcript.failures import Cause

# These match English and Portuguese text that is in lower case, with no acute accent or tilde.
_PUSHBACK = (
    r"why (?:did|are|were|have|do|is|was)(?:n'?t ?| )(?:you|we)\b",
    r"you (?:forgot|missed|skipped|ignored|never|(?:did|have|should)(?:n't| not))",
    r"you should(?: have|'ve)|you(?:'re| are| were)(?:n't| not)? supposed",
    r"i (?:told you|already (?:said|told)|did(?:n't| not) (?:ask|want|say)|asked (?:you|for))",
    r"(?:that|this|it)(?:'s| is) (?:not (?:what|right|correct|how)|wrong|incorrect)",
    r"(?:undo|revert) (?:that|this|it)\b",
    r"^(?:please )?(?:don't|do not|never|wait|hold on|nope|not (?:that|like|quite))\b",
    r"por ?que (?:voc[eê]|vc|nao)|(?:voc[eê]|vc) (?:esqueceu|pulou|ignorou|nao|deveria|devia)",
    r"eu (?:pedi|ja (?:disse|falei)|nao pedi)|isso (?:nao (?:e|era|esta)\b|esta errado)",
    r"faltou|era p(?:a)?ra\b|desfa[cçz]|^(?:nunca|espera|pera)\b",
    by_words.WANTS_IT_CHANGED,
)
# The assistant's own admission is the surest sign, in whatever words the user put it.
_CONCESSION = (
    r"you(?:'re| are) (?:\w+ly )?(?:right|correct)|good (?:catch|point)|fair\b",
    r"my (?:mistake|bad)|sorry|(?:my |i )?apolog|i (?:missed|forgot|skipped|should have)",
    r"(?:voc[eê] )?(?:tem|esta) (?:toda a )?(?:razao|cert[oa])|desculp|foi mal|erro meu",
)
_ANY_PUSHBACK = re.compile(rf"\b(?:{'|'.join(_PUSHBACK)})")
_ANY_CONCESSION = re.compile("|".join(_CONCESSION))


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for a prompt that is a correction, or that objects to what a skill's run did."""
    words = run_event.text
    if run_event.signal:
        return CardDraft(
            run_event, CardKind.CORRECTION, Cause.CORRECTION, words, by_words.find(run_event, words)
        )
    is_about_the_run = (
        run_event.context.source and run_event.has_begun and not run_event.is_an_answer
    )
    if not is_about_the_run or len(words) > by_words.MAX_CHARS:
        return None
    if _ANY_PUSHBACK.search(friction.to_plain(words)) or _is_conceded(run_event):
        card = CardDraft(
            run_event, CardKind.OBJECTION, Cause.OBJECTION, words, by_words.find(run_event, words)
        )
        return None if card.is_far else card
    return None


def _is_conceded(run_event: RunEvent) -> bool:
    """Tell whether the assistant's first reply to this prompt opens by admitting a mistake."""
    for later in run_event.later:
        if type(later.event) is Prompt:
            return False
        if type(later.event) is Reply:
            opening = friction.to_plain(later.text[:100]).lstrip(" \n*#>")
            return _ANY_CONCESSION.match(opening) is not None
    return False
