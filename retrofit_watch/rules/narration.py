"""Finds where the assistant remarks on a detour, which is mostly about the code, not the skill."""

from __future__ import annotations

import re
from functools import partial

from retrofit_watch.runs.card import CardKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.run_events import RunEvent, SkillContext
from retrofit_watch.signals import friction
from retrofit_watch.skills.source import KIT
from retrofit_watch.skills.steps import Steps
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import masking
from retrofit_watch.transcript.failures import Cause

MAX_SENTENCES = 20
CHARS_BEFORE, CHARS_AFTER = 90, 110  # of a sentence that are kept, from the start of the phrase

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TOKEN = re.compile(r"[\w./~:@+-]+")
_ALSO_PLAIN_WORDS = frozenset(("go", "make", "test", "find", "open", "read", "time", "for", "a"))


def may_be_near(run_event: RunEvent) -> bool:
    """Tell whether a reply says, during the skill's task, that something is not there."""
    if not (run_event.signal and run_event.is_in_task):
        return False
    return friction.narration_phrase(run_event.text) in friction.ABSENCE_PHRASES


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card for a reply that the hook counts as narration."""
    phrase = friction.narration_phrase(run_event.text) if run_event.signal else None
    if not phrase:
        return None
    sentences = _sentences_with(phrase, masking.clean(masking.keep_ends(run_event.text)))
    naming = [n for n, each in enumerate(sentences) if _names_a_thing(each, run_event.context)]
    is_a_substitution = phrase in friction.SUBSTITUTION_PHRASES
    why = Reason.OWN_TASK if naming and not is_a_substitution else Reason.NOISE
    return CardDraft(
        run_event,
        CardKind.NARRATION,
        Cause.SUBSTITUTION if is_a_substitution else Cause.ABSENCE,
        run_event.text,
        why if run_event.is_in_task else Reason.OTHER_TASK,
        # The reply is masked before the sentence is cut out of it.
        summary=partial(_sentence_at, naming[0] if naming else 0, phrase),
        quote=phrase,
        noise=is_a_substitution and not naming,
    )


def _sentence_at(number: int, phrase: str, reply: str) -> str:
    """Return the sentence with this number, of those that hold the phrase."""
    return _sentences_with(phrase, reply)[: number + 1][-1]


def _sentences_with(phrase: str, reply: str) -> list[str]:
    """Return the sentences that hold the phrase, each cut down to the words around it."""
    sentences = []
    for sentence in _SENTENCE_END.split(reply):
        at = friction.to_plain(sentence).find(phrase)
        if at == -1:
            continue
        start = sentence.find(" ", at - CHARS_BEFORE, at) + 1 if at > CHARS_BEFORE else 0
        excerpt = sentence[start : at + CHARS_AFTER].strip(" -*")
        sentences.append(f"… {excerpt}" if start else excerpt)
    return sentences[:MAX_SENTENCES] or [phrase]


def _names_a_thing(sentence: str, context: SkillContext) -> bool:
    """Tell whether a sentence names one of the skill's programs, flags or paths."""
    if context.source.kind == KIT:
        return context.source.owner in sentence
    words = {base_name(each.rstrip(".:")) for each in _TOKEN.findall(sentence)} - _ALSO_PLAIN_WORDS
    return any(_is_a_term_of(each.steps, word) for each in context.own_files for word in words)


def _is_a_term_of(text: Steps, word: str) -> bool:
    """Tell whether a skill runs a program of this name or, if it is no plain word, gives it."""
    if word.isalpha():
        return any(
            base_name(command.words[0]) == word for _, command in text.find_commands_running(word)
        )
    for step in text.find_by_word(word):
        arguments = [each for command in step.commands for each in command.words if len(each) > 3]
        if word in map(base_name, step.paths + arguments):
            return True
    return False
