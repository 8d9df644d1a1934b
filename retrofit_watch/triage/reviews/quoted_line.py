"""Finds the line of a skill that a model quoted."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import loaded_text
from retrofit_watch.skills.steps import Step

_FENCES = ("```", "~~~")


def collapse_whitespace(text: str) -> str:
    """Collapse all whitespace to single spaces, since a quote may differ only in its spacing."""
    return " ".join(text.split())


def find(
    quoted: str, loaded_files: Sequence[LoadedFile], run_event: RunEvent, reason: Reason
) -> StepMatch | None:
    """Find the line on which a quote starts, or return None if it is absent or ambiguous."""
    for margin in ("", "|"):  # The model may have copied the digest's margin with the lines.
        lines = [
            collapse_whitespace(line.strip().removeprefix(margin)) for line in quoted.split("\n")
        ]
        first_line = next((line for line in lines if line and not line.startswith(_FENCES)), "")
        if not first_line:
            continue
        whole_quote = collapse_whitespace(" ".join(lines))
        matches = []
        for file in loaded_files:
            text = loaded_text.mask_skill_text(file.text)
            if whole_quote not in collapse_whitespace(text):
                continue
            for index, line in enumerate(text.split("\n")):
                if first_line in collapse_whitespace(line):
                    matches.append(StepMatch(reason, file, Step(index, [line.strip()])))
        if matches:
            return _choose_likeliest(matches, first_line, run_event)
    return None


def _choose_likeliest(
    matches: list[StepMatch], quote: str, run_event: RunEvent
) -> StepMatch | None:
    """Choose among the lines that contain a quote, or return None if different lines remain.

    Lines that equal the quote are preferred, and then lines that the event's call came from.
    """
    reached_lines = set()
    for match in run_event.reached:
        if match.step:
            for index in match.step.span:
                reached_lines.add((match.loaded_file, index))
    texts = {match: collapse_whitespace(match.step.lines[0]) for match in matches if match.step}
    if exact := [match for match in matches if texts[match] == quote]:
        matches = exact
    reached = [
        match
        for match in matches
        if match.step and (match.loaded_file, match.step.index) in reached_lines
    ]
    if reached:
        matches = reached
    distinct_texts = {texts[match] for match in matches}
    return matches[0] if len(distinct_texts) == 1 else None
