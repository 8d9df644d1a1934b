"""The user's words name a skill, or take up a rule of the one at work."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals import friction
from retrofit_watch.skills.steps import Step

MAX_CHARS = 600  # a longer prompt is a new brief, whatever words it holds

WANTS_IT_CHANGED = (
    r"(?:(?:add|put) (?:it|this|that) (?:to|in)|update|fix) (?:the|this) (?:\w+ ){0,2}?skill\b"
    r"|(?:(?:adicion|coloc|coloqu|inclu)\w* (?:\w+ )?n[ao]|(?:atualiz|corri[gj])\w* [ao]) skill\b"
)
_THE_SKILL = re.compile(r"\b(?:the|this|a|na|da) skill\b")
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
    """The user answers the whole turn, however long ago the skill was last touched in it."""
    is_own, own = run_event.had_no_other_task, run_event.context.own_files
    untied = Reason.OWN_TASK if is_own else Reason.OTHER_TASK
    if len(words) > MAX_CHARS:
        return untied
    plain = friction.plain(words)
    named = [
        loaded_file
        for loaded_file in run_event.context.files_in_context
        if _names(plain, loaded_file.run.source.name)
    ]
    if re.search(WANTS_IT_CHANGED, plain) or (is_own and _THE_SKILL.search(plain)):
        named = named or own
    for loaded_file in named or own * is_own:
        if step := _echoed(_phrases(plain), loaded_file):
            return StepMatch(Reason.WORDS, loaded_file, step)
    return StepMatch(Reason.WORDS, named[-1]) if named else untied


def _names(words: str, skill: str) -> bool:
    name = re.escape(skill)
    return re.search(rf"(?<!\S)/{name}\b|\b{name} skill|skill {name}\b", words) is not None


def _echoed(phrases: set[tuple[str, str]], loaded_file: LoadedFile) -> Step | None:
    """The rule that has the most of these phrases. Other lines only share the task's words."""
    best, most, firsts = None, 0, {first for first, _ in phrases}
    for index, line in enumerate(loaded_file.text.split("\n") if phrases else ()):
        plain = friction.plain(line[:2000])
        is_candidate = any(map(plain.__contains__, firsts)) and _RULE.search(plain)
        if is_candidate and (shared := len(phrases & _phrases(plain))) > most:
            best, most = Step(index, [line.strip()]), shared
    return best


def _phrases(text: str) -> set[tuple[str, str]]:
    """Pairs of neighbouring words that carry meaning, without a plural's `s`."""
    words = [None if w in _STOP_WORDS else w.removesuffix("s") for w in _WORD.findall(text)]
    return {(first, second) for first, second in zip(words, words[1:]) if first and second}
