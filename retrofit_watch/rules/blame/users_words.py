"""Blames a skill when the user's words name it or repeat one of its rules."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals import friction
from retrofit_watch.skills.steps import Step

MAX_CHARS = 600  # A longer prompt is a new task, whatever words it holds.

# Matches a request to change the skill, such as "add this to the skill", in English or Portuguese.
WANTS_IT_CHANGED = (
    r"(?:(?:add|put) (?:it|this|that) (?:to|in)|update|fix) (?:the|this) (?:\w+ ){0,2}?skill\b"
    r"|(?:(?:adicion|coloc|coloqu|inclu)\w* (?:\w+ )?n[ao]|(?:atualiz|corri[gj])\w* [ao]) skill\b"
)
_THE_SKILL = re.compile(r"\b(?:the|this|a|na|da) skill\b")
# Matches a word that marks a line as a rule.
_RULE = re.compile(
    r"\b(?:never|always|must|don't|do not|avoid|mandatory|nunca|sempre|deve|evite)\b"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_STOP_WORDS = frozenset(
    """
    the a an and or but of to in on at for with from by as is are was were be been it its this that
    these those there here you your we our i my me do does did not no yes can could should would
    will have has had if then so just only also any all some more what why how when where which
    please use don let need want make get one up out into about than them they now
    o os um uma de da dos das em na para por com que se nao mas ou isso esse essa voce eu foi tem
    """.split()  # noqa: SIM905
)


def find(run_event: RunEvent, words: str) -> StepMatch | Reason:
    """Find the skill or the rule that the user's words refer to, or else return the card's reason.

    The user answers the whole turn, so it does not matter how long ago the skill was last used.
    """
    is_own_task = run_event.had_no_other_task
    own_files = run_event.context.own_files
    fallback = Reason.OWN_TASK if is_own_task else Reason.OTHER_TASK
    if len(words) > MAX_CHARS:
        return fallback
    plain = friction.to_plain(words)
    named_files = [
        loaded_file
        for loaded_file in run_event.context.loaded_files
        if _has_skill_name(plain, loaded_file.run.source.name)
    ]
    is_about_the_skill = re.search(WANTS_IT_CHANGED, plain) or (
        is_own_task and _THE_SKILL.search(plain)
    )
    if is_about_the_skill and not named_files:
        named_files = own_files
    candidates = named_files
    if is_own_task and not candidates:
        candidates = own_files
    for loaded_file in candidates:
        if step := _find_echoed_rule(_extract_phrases(plain), loaded_file):
            return StepMatch(Reason.WORDS, loaded_file, step)
    return StepMatch(Reason.WORDS, named_files[-1]) if named_files else fallback


def _has_skill_name(words: str, skill: str) -> bool:
    """Tell whether the words name the skill, as "/name", "name skill" or "skill name"."""
    name = re.escape(skill)
    return re.search(rf"(?<!\S)/{name}\b|\b{name} skill|skill {name}\b", words) is not None


def _find_echoed_rule(phrases: set[tuple[str, str]], loaded_file: LoadedFile) -> Step | None:
    """Find the rule in the file that has the most of these phrases.

    Lines that are not rules are skipped, since they share only the task's words.
    """
    if not phrases:
        return None
    first_words = {first for first, _ in phrases}
    best = None
    most_shared = 0
    for index, line in enumerate(loaded_file.text.split("\n")):
        plain = friction.to_plain(line[:2000])
        if not (any(map(plain.__contains__, first_words)) and _RULE.search(plain)):
            continue
        shared = len(phrases & _extract_phrases(plain))
        if shared > most_shared:
            best = Step(index, [line.strip()])
            most_shared = shared
    return best


def _extract_phrases(text: str) -> set[tuple[str, str]]:
    """Return the pairs of neighbouring words that are not stop words, without a plural's `s`."""
    words = [
        None if word in _STOP_WORDS else word.removesuffix("s") for word in _WORD.findall(text)
    ]
    return {(first, second) for first, second in zip(words, words[1:]) if first and second}
