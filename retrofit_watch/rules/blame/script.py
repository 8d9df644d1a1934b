"""A failure inside a script that comes with the skill is that of the step which ran it."""

from __future__ import annotations

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import loaded_files
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.steps import program_of
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause


def find(complaint: Diagnosis) -> StepMatch | None:
    files_in_context = complaint.run_event.context.files_in_context
    for segment in () if complaint.is_of_cd else complaint.suspects.values():
        script, *arguments = segment.words
        found = shell_words.is_path(script) and loaded_files.holding(
            files_in_context, script, complaint.call.cwd
        )
        was_misused = complaint.cause is Cause.USAGE and any(map(complaint.mentions, arguments))
        never_ran = complaint.cause is Cause.NOT_FOUND and complaint.mentions(script)
        if found and not (was_misused or never_ran):
            main, _ = found
            steps = {
                StepMatch(Reason.SCRIPT, each, step, command.offset): set(command.words[1:])
                for each in files_in_context
                for step, command in each.steps.running(program_of(segment.words))
                if each.run.source == main.run.source
            }
            unknown = StepMatch(Reason.SCRIPT, main)
            return max(steps, key=lambda each: len(steps[each] & {*arguments}), default=unknown)
    return None
