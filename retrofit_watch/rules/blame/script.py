"""Blames a failure inside a skill's bundled script on the step that ran the script."""

from __future__ import annotations

from collections.abc import Sequence

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile, find_skill_holding
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.steps import program_name
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the step that ran a bundled script, if the failure came from inside that script."""
    if diagnosis.is_cd_error:
        return None
    loaded_files = diagnosis.run_event.context.loaded_files
    for segment in diagnosis.suspects.values():
        script, *arguments = segment.words
        if not shell_words.is_path(script):
            continue
        holder = find_skill_holding(loaded_files, script, diagnosis.call.cwd)
        was_misused = diagnosis.cause is Cause.USAGE and any(map(diagnosis.mentions, arguments))
        never_ran = diagnosis.cause is Cause.NOT_FOUND and diagnosis.mentions(script)
        if holder and not (was_misused or never_ran):
            main_file, _ = holder
            return _find_closest_step(loaded_files, main_file, segment.words)
    return None


def _find_closest_step(
    loaded_files: Sequence[LoadedFile], main_file: LoadedFile, words: list[str]
) -> StepMatch:
    """Find the step of `main_file`'s skill that runs this script with the most of its arguments.

    If no step runs the script, the match has only `main_file`.
    """
    arguments = set(words[1:])
    best = StepMatch(Reason.SCRIPT, main_file)
    most_shared = -1
    for loaded_file in loaded_files:
        if loaded_file.run.source != main_file.run.source:
            continue
        for step, command in loaded_file.steps.find_commands_running(program_name(words)):
            shared = len(arguments.intersection(command.words[1:]))
            if shared > most_shared:
                best = StepMatch(Reason.SCRIPT, loaded_file, step, command.offset)
                most_shared = shared
    return best
