"""Finds a command that the client broke by putting an argument in place of its `$1`.

The client fills in every `$1` of a skill, in `awk '{print $1}'` too.
The agent runs what it was given, and then the same with the `$1` back in its place.
"""

from __future__ import annotations

import itertools
import re

from retrofit_watch.rules.failures import diagnosis, fixes
from retrofit_watch.runs.card import CardKind, FixKind, Reason
from retrofit_watch.runs.card_drafts import CardDraft, FixDraft
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.steps import Step
from retrofit_watch.transcript.failures import Cause

_PARAMETER = re.compile(r"\$\d")


def find(run_event: RunEvent) -> CardDraft | None:
    """Draft a card if a later call has a `$1` where this command had the skill's argument."""
    command = run_event.call.command
    with_arguments = [
        loaded_file
        for loaded_file in (run_event.context.loaded_files if command else ())
        if any(argument in command for argument in loaded_file.loaded.arguments)
    ]
    if not with_arguments:
        return None
    for later in itertools.islice(fixes.calls_after(run_event), fixes.WINDOW_CALLS):
        if not _PARAMETER.search(later.call.command):
            continue
        words = [word for segment in later.segments for word in segment.words]
        for loaded_file, word in itertools.product(with_arguments, words):
            if match := _match_filled_word(word, command, loaded_file):
                return _draft(run_event, match, FixDraft(later.call, later.line, FixKind.CHANGED))
    return None


def _match_filled_word(word: str, command: str, loaded_file: LoadedFile) -> StepMatch | None:
    """Find the one line of a skill that gave the command this word, with its `$1` filled in."""
    by_parameter = {f"${n}": argument for n, argument in enumerate(loaded_file.loaded.arguments)}
    filled = _PARAMETER.sub(lambda found: by_parameter.get(found[0], found[0]), word)
    if filled == word or _PARAMETER.fullmatch(word) or word in command or filled not in command:
        return None
    lines = [(n, line) for n, line in enumerate(loaded_file.text.split("\n")) if filled in line]
    if len(lines) != 1:
        return None
    [(index, line)] = lines
    return StepMatch(Reason.ARGUMENT, loaded_file, Step(index, [line.strip()]))


def _draft(run_event: RunEvent, match: StepMatch, fix: FixDraft) -> CardDraft:
    """Draft the card, as an error if the call failed and as a hidden failure if it exited 0."""
    if run_event.signal:
        found = diagnosis.diagnose_error(run_event)
        kind, cause, summary = CardKind.TOOL_ERROR, found.cause, found.summary
    else:
        kind, cause = CardKind.HIDDEN_FAILURE, Cause.USAGE
        summary = "an argument took the place of a `$` and a digit in the command"
    return CardDraft(run_event, kind, cause, run_event.text, match, summary, fix)
