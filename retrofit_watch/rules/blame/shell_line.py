"""Blames a skill that contains the line which the shell says it could not run."""

from __future__ import annotations

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import templates
from retrofit_watch.skills.steps import Step


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the skill's line that the shell's error points to, even a bare assignment.

    The match has no step if several lines of the skill fit.
    """
    span = diagnosis.failed_line_span
    failed_line = diagnosis.call.command[span.start : span.stop].strip()
    if len(failed_line) <= 5:
        return None
    for loaded_file in diagnosis.run_event.context.loaded_files:
        lines = map(str.strip, loaded_file.text.split("\n"))
        steps = [
            Step(index, [line])
            for index, line in enumerate(lines)
            if line[:4] == failed_line[:4]
            and templates.matches_template(templates.with_holes(line), failed_line)
        ]
        if steps:
            return StepMatch(Reason.STEP, loaded_file, steps[0] if len(steps) == 1 else None)
    return None
