"""The line of a skill that a model quoted, if the skill has it."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import Moment
from retrofit_watch.runs.page import Page
from retrofit_watch.skills import loaded
from retrofit_watch.skills.steps import Step

_FENCES = ("```", "~~~")


def flat(text: str) -> str:
    """Spacing is all that a quote may differ in."""
    return " ".join(text.split())


def find(quoted: str, pages: Sequence[Page], moment: Moment, reason: Reason) -> Match | None:
    """Of several lines, the first. The digest's margin may have been copied with them."""
    for margin in ("", "|"):
        lines = [flat(each.strip().removeprefix(margin)) for each in quoted.split("\n")]
        first = next((each for each in lines if each and not each.startswith(_FENCES)), "")
        whole = flat(" ".join(lines))
        having = (each for each in pages if first and whole in flat(loaded.masked(each.text)))
        found = [
            Match(reason, page, Step(index, [line.strip()]))
            for page in having
            for index, line in enumerate(loaded.masked(page.text).split("\n"))
            if first in flat(line)
        ]
        if found:
            return _likeliest(found, first, moment)
    return None


def _likeliest(found: list[Match], words: str, moment: Moment) -> Match | None:
    """A few words that several different lines have name none, unless the call came from one."""
    steps = {(e.page, n) for e in moment.reached if e.step for n in e.step.span}
    lines = {each: flat(each.step.lines[0]) for each in found if each.step}
    whole = [each for each in found if lines[each] == words] or found
    taken = [each for each in whole if each.step and (each.page, each.step.index) in steps] or whole
    return taken[0] if len({lines[each] for each in taken}) == 1 else None
