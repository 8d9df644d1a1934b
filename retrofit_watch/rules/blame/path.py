"""A path that the skill gives is not there, or is out of bounds."""

from __future__ import annotations

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile, holding
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import templates
from retrofit_watch.skills.templates import HOLE
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause

_REMOTES = ("origin", "upstream")  # `origin/main` is no file


def find(complaint: Diagnosis) -> StepMatch | None:
    call, files_in_context = complaint.call, complaint.run_event.context.files_in_context
    words = (word for each in complaint.run_event.segments for word in each.words + each.outputs)
    given = list(filter(shell_words.is_path, words))
    if complaint.cause is Cause.NOT_FOUND:
        given = list(filter(complaint.mentions, given))
    elif not complaint.was_turned_down or (
        call.writes and holding(files_in_context, call.path, call.cwd)
    ):
        return None  # a refused edit of the skill itself is work on it, not with it
    for path in [call.sought] if call.sought else given[:10]:
        for loaded_file in files_in_context:
            # The step has the path's last name or, with a placeholder for that, the one before.
            names = templates.steps_of(path)[-2:]
            steps = {step for name in names for step in loaded_file.steps.having(name)}
            for step in sorted(steps, key=lambda each: each.index):
                if any(
                    _is_that_path(written, path, loaded_file, complaint) for written in step.paths
                ):
                    return StepMatch(Reason.PATH, loaded_file, step)
    return None


def _is_that_path(written: str, given: str, loaded_file: LoadedFile, complaint: Diagnosis) -> bool:
    steps, call = templates.steps_of(written), complaint.call
    if call.tool == "Glob" and "/" in given:  # it looks for the end of a path
        return templates.is_same_path(given, f"/{written}")
    if sum(HOLE not in step for step in steps) > 1:
        is_its_folder = HOLE in steps[-1] and templates.is_same_path("/".join(steps[:-1]), given)
        is_it = is_its_folder or templates.is_same_path(written, given)
        return is_it and steps[0] not in _REMOTES
    # A bare name proves nothing about a folder that the agent chose itself, or only listed.
    if complaint.was_turned_down or any(e.program == "ls" for e in complaint.suspects.values()):
        return False
    places = [
        written,
        *(f"{root}/{written}" for root in (call.cwd, loaded_file.loaded.source.root)),
    ]
    return templates.steps_of(given) in map(templates.steps_of, places)
