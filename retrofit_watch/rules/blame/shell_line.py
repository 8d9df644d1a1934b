"""The shell names the line of a script that it could not run, and the skill has that line."""

from __future__ import annotations

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import templates
from retrofit_watch.skills.steps import Step


def find(complaint: Diagnosis) -> StepMatch | None:
    """Also a line with no command in it, such as an assignment."""
    span = complaint.line_named
    ran = complaint.call.command[span.start : span.stop].strip()
    for loaded_file in complaint.run_event.context.files_in_context if len(ran) > 5 else ():
        lines = enumerate(map(str.strip, loaded_file.text.split("\n")))
        found = [
            Step(index, [line])
            for index, line in lines
            if line[:4] == ran[:4] and templates.fills(templates.with_holes(line), ran)
        ]
        if found:
            return StepMatch(Reason.STEP, loaded_file, None if found[1:] else found[0])
    return None
