"""What the assistant's remark on a detour was about."""

from __future__ import annotations

import re

from retrofit_watch.evidence.blame import Tie
from retrofit_watch.evidence.model import Reason
from retrofit_watch.evidence.playbook import Page
from retrofit_watch.signals import friction
from retrofit_watch.skills import templates
from retrofit_watch.skills.source import Source
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_TOKEN = re.compile(r"[\w./~:@+-]+")
_THE_SKILL_SAYS = re.compile(
    r"\bskill (?:says|said|mention|refer|specifie|expect|point|diz|menciona|indica)", re.IGNORECASE
)
_ALSO_PLAIN_WORDS = frozenset(("go", "make", "test", "find", "open", "read", "time", "for", "a"))


def sentences(reply: str, phrase: str) -> list[str]:
    """Those that hold the phrase, each cut down to the words around it."""
    found = []
    for sentence in _SENTENCE_END.split(reply):
        at = friction.plain(sentence).find(phrase)
        if at != -1:
            start = sentence.find(" ", at - 90, at) + 1 if at > 90 else 0
            found.append(("… " if start else "") + sentence[start : at + 110].strip(" -*"))
    return found[:20] or [phrase]


def names_a_thing(sentence: str, pages: list[Page], source: Source) -> bool:
    """Whether it names one of the skill's programs, flags or paths."""
    if source.kind == "kit":
        return source.ref in sentence
    said = set(map(base_name, _tokens(sentence))) - _ALSO_PLAIN_WORDS
    for step in (step for page in pages for step in page.steps):
        terms = [*step.paths, *(command.words[0] for command in step.commands)]
        terms += [w for each in step.commands for w in each.words if len(w) > 3 and not w.isalpha()]
        if not said.isdisjoint(map(base_name, terms)):
            return True
    return False


def tie_of(sentence: str, phrase: str, pages: list[Page]) -> Tie | None:
    """It says that what the skill gives is not there, or was left for something else."""
    tokens = _tokens(sentence)
    if phrase in friction.SUBSTITUTION_PHRASES:  # what was left comes right after it
        tokens = _tokens(sentence[friction.plain(sentence).find(phrase) + len(phrase) :])[:2]
    said = list(filter(shell_words.is_path, tokens))
    for page in pages if said else ():
        for step in page.steps:
            if any(
                templates.steps_of(path) == templates.steps_of(each)
                for path in step.paths
                for each in said
            ):
                return Tie(Reason.PATH, page, step)
    is_about_it = pages and _THE_SKILL_SAYS.search(sentence)
    return Tie(Reason.WORDS, pages[-1]) if is_about_it else None


def _tokens(text: str) -> list[str]:
    return [token.rstrip(".:") for token in _TOKEN.findall(text)]
