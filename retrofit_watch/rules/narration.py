"""The assistant remarked on a detour. Mostly that is about the code, and not about the skill."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import Card, CardKind, Reason
from retrofit_watch.runs.run_events import RunEvent, SkillContext
from retrofit_watch.signals import friction
from retrofit_watch.system.paths import base_name
from retrofit_watch.text.masking import MAX_MASKED_CHARS, from_session
from retrofit_watch.transcript.failures import Cause

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TOKEN = re.compile(r"[\w./~:@+-]+")
_ALSO_PLAIN_WORDS = frozenset(("go", "make", "test", "find", "open", "read", "time", "for", "a"))


def find(run_event: RunEvent) -> Card | None:
    phrase = run_event.signal and friction.narration_phrase(run_event.text)
    if not phrase:
        return None
    reply = from_session(run_event.text, MAX_MASKED_CHARS)  # before a sentence is cut out of it
    said = _sentences(reply, phrase)
    naming = next((each for each in said if _names_a_thing(each, run_event.context)), "")
    substitutes = phrase in friction.SUBSTITUTION_PHRASES
    why = Reason.OWN_TASK if naming and not substitutes else Reason.NOISE
    return run_event.card(
        CardKind.NARRATION,
        Cause.SUBSTITUTION if substitutes else Cause.ABSENCE,
        reply,
        why if run_event.is_in_task else Reason.OTHER_TASK,
        naming or said[0],
        quote=phrase,
        noise=substitutes and not naming,
    )


def _sentences(reply: str, phrase: str) -> list[str]:
    """Those that hold the phrase, each cut down to the words around it."""
    found = []
    for sentence in _SENTENCE_END.split(reply):
        at = friction.plain(sentence).find(phrase)
        if at != -1:
            start = sentence.find(" ", at - 90, at) + 1 if at > 90 else 0
            found.append(("… " if start else "") + sentence[start : at + 110].strip(" -*"))
    return found[:20] or [phrase]


def _names_a_thing(sentence: str, context: SkillContext) -> bool:
    """Whether it names one of the skill's programs, flags or paths."""
    if context.source.kind == "kit":
        return context.source.owner in sentence
    said = {base_name(each.rstrip(".:")) for each in _TOKEN.findall(sentence)} - _ALSO_PLAIN_WORDS
    for loaded_file in context.own_files:
        for word in said:
            if word.isalpha():
                terms = [command.words[0] for _, command in loaded_file.steps.running(word)]
            else:
                steps = loaded_file.steps.having(word)
                terms = [path for step in steps for path in step.paths]
                terms += (w for s in steps for each in s.commands for w in each.words if len(w) > 3)
            if word in map(base_name, terms):
                return True
    return False
