"""The user pushes back, in words that the hook does not count. English and Portuguese."""

from __future__ import annotations

import re

from retrofit_watch.evidence.blame import Tie
from retrofit_watch.evidence.model import Reason
from retrofit_watch.evidence.playbook import Page, Playbook
from retrofit_watch.signals import friction
from retrofit_watch.skills.steps import Step

MAX_CHARS = 600  # a longer prompt is a new brief, whatever words it holds


def _any_of(*phrases: str) -> re.Pattern[str]:
    """They are written as `friction.plain` leaves text: lower case, with no acute or tilde."""
    return re.compile(rf"\b(?:{'|'.join(phrases)})")


_PUSHBACK = _any_of(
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
)
_WANTS_IT_CHANGED = _any_of(
    r"(?:(?:add|put) (?:it|this|that) (?:to|in)|part of|update|fix) (?:the|this) (?:\w+ ){0,2}?"
    r"(?:skill|workflow)\b",
    r"(?:(?:adicion|coloc|coloqu|inclu)\w* (?:\w+ )?n[ao]|(?:atualiz|corri[gj])\w* [ao]) skill\b",
)
# The assistant's own admission is the surest sign, in whatever words the user put it.
_CONCESSION = _any_of(
    r"you(?:'re| are) (?:\w+ly )?(?:right|correct)|good (?:catch|point)|fair\b",
    r"my (?:mistake|bad)|sorry|(?:my |i )?apolog|i (?:missed|forgot|skipped|should have)",
    r"(?:voc[eê] )?(?:tem|esta) (?:toda a )?(?:razao|cert[oa])|desculp|foi mal|erro meu",
)
_RESUMES = _any_of(r"continu[ea]|resume|proceed|go (?:on|ahead)\b|carry on|prossiga|siga")
_THE_SKILL = _any_of(r"(?:the|this|a|na|da) skill\b")
_RULE = _any_of(r"(?:never|always|must|don't|do not|avoid|mandatory|nunca|sempre|deve|evite)\b")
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


def pushes_back(prompt: str) -> bool:
    plain = friction.plain(prompt)
    return bool(_PUSHBACK.search(plain) or _WANTS_IT_CHANGED.search(plain))


def only_resumes(prompt: str) -> bool:
    return len(prompt) < 40 and _RESUMES.search(friction.plain(prompt)) is not None


def concedes(reply: str) -> bool:
    return _CONCESSION.match(friction.plain(reply[:100]).lstrip(" \n*#>")) is not None


def tie_of(words: str, playbook: Playbook, current: str, is_its_task: bool) -> Tie | None:
    """The user's words name a skill, or take up a rule of the one at work."""
    if len(words) > MAX_CHARS:
        return None
    plain, own = friction.plain(words), playbook.pages_of(current)
    named = [page for page in playbook.pages if _names(plain, page.load.source.name)]
    if not named and (
        _WANTS_IT_CHANGED.search(plain) or (is_its_task and _THE_SKILL.search(plain))
    ):
        named = own
    for page in named or own * is_its_task:
        if step := _echoed(_phrases(plain), page):
            return Tie(Reason.WORDS, page, step)
    return Tie(Reason.WORDS, named[-1]) if named else None


def _names(words: str, skill: str) -> bool:
    name = re.escape(skill)
    return re.search(rf"(?<!\S)/{name}\b|\b{name} skill|skill {name}\b", words) is not None


def _echoed(phrases: set[tuple[str, str]], page: Page) -> Step | None:
    """The rule that has the most of these phrases. Other lines only share the task's words."""
    best, most = None, 0
    if any(first in page.plain and second in page.plain for first, second in phrases):
        for position, line in enumerate(page.text.split("\n"), 1):
            plain = friction.plain(line[:2000])
            if _RULE.search(plain) and (shared := len(phrases & _phrases(plain))) > most:
                best, most = Step(position, [line.strip()]), shared
    return best


def _phrases(text: str) -> set[tuple[str, str]]:
    """Pairs of neighbouring words that carry meaning, without a plural's `s`."""
    words = [None if w in _STOP_WORDS else w.removesuffix("s") for w in _WORD.findall(text)]
    return {(first, second) for first, second in zip(words, words[1:]) if first and second}
