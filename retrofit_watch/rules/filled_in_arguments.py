"""The client puts an argument wherever a skill has `$1`, in `awk '{print $1}'` too.

The agent runs what it was given, and then the same with the `$1` back in its place.
"""

from __future__ import annotations

import itertools
import re

from retrofit_watch.rules.failures import complaint, fixes
from retrofit_watch.runs import inputs
from retrofit_watch.runs.card import Card, Fix, How, Kind, Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import Moment
from retrofit_watch.skills.steps import Step
from retrofit_watch.transcript.failures import Cause

_PARAMETER = re.compile(r"\$\d")


def find(moment: Moment) -> Card | None:
    pages = [page for page in moment.scene.pages if page.loaded.args]
    if not (pages and moment.call.command):
        return None
    for later in itertools.islice(fixes.calls_after(moment), fixes.WINDOW_CALLS):
        words = [w for each in later.segments for w in each.words if _PARAMETER.search(w)]
        for page, word in itertools.product(pages, words):
            given = _filled(word, page.loaded.arguments)
            is_more = _PARAMETER.fullmatch(word) is None and word not in moment.call.command
            if not (is_more and given != word and given in moment.call.command):
                continue
            lines = [(n, line) for n, line in enumerate(page.text.split("\n")) if given in line]
            if len(lines) == 1:
                [(index, line)] = lines
                match = Match(Reason.ARGUMENT, page, Step(index, [line.strip()]))
                return _card(moment, match, Fix(later.line, inputs.masked(later.call), How.CHANGED))
    return None


def _filled(word: str, arguments: list[str]) -> str:
    by_place = {f"${number}": each for number, each in enumerate(arguments)}
    return _PARAMETER.sub(lambda found: by_place.get(found[0], found[0]), word)


def _card(moment: Moment, match: Match, fix: Fix) -> Card:
    if moment.signal:
        found = complaint.of_error(moment)
        return moment.card(Kind.TOOL_ERROR, found.cause, moment.text, match, found.summary, fix=fix)
    summary = "an argument took the place of a `$` and a digit in the command"
    return moment.card(Kind.HIDDEN_FAILURE, Cause.USAGE, moment.text, match, summary, fix=fix)
