"""The client puts an argument wherever a skill has `$1`, in `awk '{print $1}'` too.

The agent runs what it was given, and then the same with the `$1` back in its place.
"""

from __future__ import annotations

import itertools
import re

from retrofit_watch.rules.failures import diagnosis, fixes
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card, CardKind, Fix, FixKind, Reason
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.steps import Step
from retrofit_watch.transcript.failures import Cause

_PARAMETER = re.compile(r"\$\d")


def find(run_event: RunEvent) -> Card | None:
    files_in_context = [
        loaded_file for loaded_file in run_event.context.files_in_context if loaded_file.loaded.args
    ]
    if not (files_in_context and run_event.call.command):
        return None
    for later in itertools.islice(fixes.calls_after(run_event), fixes.WINDOW_CALLS):
        words = [w for each in later.segments for w in each.words if _PARAMETER.search(w)]
        for loaded_file, word in itertools.product(files_in_context, words):
            given = _filled(word, loaded_file.loaded.arguments)
            is_more = _PARAMETER.fullmatch(word) is None and word not in run_event.call.command
            if not (is_more and given != word and given in run_event.call.command):
                continue
            lines = [
                (n, line) for n, line in enumerate(loaded_file.text.split("\n")) if given in line
            ]
            if len(lines) == 1:
                [(index, line)] = lines
                match = StepMatch(Reason.ARGUMENT, loaded_file, Step(index, [line.strip()]))
                return _card(
                    run_event,
                    match,
                    Fix(later.line, call_inputs.masked(later.call), FixKind.CHANGED),
                )
    return None


def _filled(word: str, arguments: list[str]) -> str:
    by_place = {f"${number}": each for number, each in enumerate(arguments)}
    return _PARAMETER.sub(lambda found: by_place.get(found[0], found[0]), word)


def _card(run_event: RunEvent, match: StepMatch, fix: Fix) -> Card:
    if run_event.signal:
        found = diagnosis.of_error(run_event)
        return run_event.card(
            CardKind.TOOL_ERROR, found.cause, run_event.text, match, found.summary, fix=fix
        )
    summary = "an argument took the place of a `$` and a digit in the command"
    return run_event.card(
        CardKind.HIDDEN_FAILURE, Cause.USAGE, run_event.text, match, summary, fix=fix
    )
