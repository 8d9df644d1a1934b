"""An MCP tool does not take a parameter that the skill gives for it."""

from __future__ import annotations

import re
from dataclasses import replace

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import step_matching
from retrofit_watch.runs.step_matching import StepMatch

_IS_REFUSED = re.compile(
    r"(?i)unknown|unexpected|unrecogni[sz]ed|not (?:allowed|permitted)|invalid"
)


def find(complaint: Diagnosis) -> StepMatch | None:
    """The line that gives it: the first from the tool's own on. With none, it is the agent's."""
    name = refused_in(complaint)
    tool = name and step_matching.of_name(
        complaint.run_event.context.files_in_context, complaint.call.tool
    )
    if not (tool and tool.step):
        return None
    steps = [each for each in tool.loaded_file.steps.having(name) if _has(each.advice, name)]
    if later := [each for each in steps if each.index >= tool.step.index]:
        return replace(tool, step=later[0])
    return replace(tool, step=None if steps[1:] else steps[0]) if steps else None


def refused_in(complaint: Diagnosis) -> str:
    said = complaint.output[:1000]
    if not (complaint.call.tool.startswith("mcp__") and _IS_REFUSED.search(said)):
        return ""
    return next((each for each in complaint.call.input if _has(said, each)), "")


def _has(text: str, name: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) is not None
