"""The line of a skill that a model quoted, if the skill has it."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import loaded_text
from retrofit_watch.skills.steps import Step

_FENCES = ("```", "~~~")


def flat(text: str) -> str:
    """Spacing is all that a quote may differ in."""
    return " ".join(text.split())


def find(
    quoted: str, files_in_context: Sequence[LoadedFile], run_event: RunEvent, reason: Reason
) -> StepMatch | None:
    """Of several lines, the first. The digest's margin may have been copied with them."""
    for margin in ("", "|"):
        lines = [flat(each.strip().removeprefix(margin)) for each in quoted.split("\n")]
        first = next((each for each in lines if each and not each.startswith(_FENCES)), "")
        whole = flat(" ".join(lines))
        having = (
            each
            for each in files_in_context
            if first and whole in flat(loaded_text.masked(each.text))
        )
        found = [
            StepMatch(reason, loaded_file, Step(index, [line.strip()]))
            for loaded_file in having
            for index, line in enumerate(loaded_text.masked(loaded_file.text).split("\n"))
            if first in flat(line)
        ]
        if found:
            return _likeliest(found, first, run_event)
    return None


def _likeliest(found: list[StepMatch], words: str, run_event: RunEvent) -> StepMatch | None:
    """A few words that several different lines have name none, unless the call came from one."""
    steps = {(e.loaded_file, n) for e in run_event.reached if e.step for n in e.step.span}
    lines = {each: flat(each.step.lines[0]) for each in found if each.step}
    whole = [each for each in found if lines[each] == words] or found
    taken = [
        each for each in whole if each.step and (each.loaded_file, each.step.index) in steps
    ] or whole
    return taken[0] if len({lines[each] for each in taken}) == 1 else None
