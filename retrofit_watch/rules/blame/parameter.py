"""Blames a skill that gives an MCP tool a parameter which the tool does not take."""

from __future__ import annotations

import re
from dataclasses import replace

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import step_matching
from retrofit_watch.runs.step_matching import StepMatch

_REJECTION = re.compile(r"(?i)unknown|unexpected|unrecogni[sz]ed|not (?:allowed|permitted)|invalid")


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the step that gives the rejected parameter, preferring the first from the tool's on.

    If no step gives the parameter, it was the agent's own idea, and the result is None.
    """
    name = find_rejected_parameter(diagnosis)
    if not name:
        return None
    loaded_files = diagnosis.run_event.context.loaded_files
    tool_match = step_matching.match_name(loaded_files, diagnosis.call.tool)
    if not (tool_match and tool_match.step):
        return None
    candidates = tool_match.loaded_file.steps.find_by_word(name)
    steps = [step for step in candidates if _has_word(step.advice, name)]
    if not steps:
        return None
    for step in steps:
        if step.index >= tool_match.step.index:
            return replace(tool_match, step=step)
    return replace(tool_match, step=steps[0] if len(steps) == 1 else None)


def find_rejected_parameter(diagnosis: Diagnosis) -> str:
    """Return the name of the call's parameter that an MCP tool rejected, or "" if there is none."""
    message = diagnosis.output[:1000]
    if not (diagnosis.call.is_mcp and _REJECTION.search(message)):
        return ""
    for name in diagnosis.call.input:
        if _has_word(message, name):
            return name
    return ""


def _has_word(text: str, word: str) -> bool:
    """Tell whether the text has the word, other than as part of a longer name."""
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None
