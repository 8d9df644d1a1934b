"""Blames a skill that gives a path which is missing or out of bounds."""

from __future__ import annotations

from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile, find_skill_holding
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import templates
from retrofit_watch.skills.templates import HOLE
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause

_REMOTES = ("origin", "upstream")  # `origin/main` is a branch, not a file.


def find(diagnosis: Diagnosis) -> StepMatch | None:
    """Find the first step that gives a path which the call did not find, or was denied."""
    call = diagnosis.call
    loaded_files = diagnosis.run_event.context.loaded_files
    if diagnosis.cause is not Cause.NOT_FOUND:
        if not diagnosis.was_turned_down:
            return None
        if call.writes_a_file and find_skill_holding(loaded_files, call.path, call.cwd):
            return None  # Editing the skill itself is work on the skill, not a use of it.
    # The user refuses a call as a whole, so nothing tells which of its parts they meant.
    is_clear = diagnosis.cause is not Cause.REFUSED or len(diagnosis.suspects) <= 1
    for path in _list_suspect_paths(diagnosis):
        # A step has the path's last name, or the one before if it has a placeholder for the last.
        names = templates.split_path(path)[-2:]
        for loaded_file in loaded_files:
            steps = {step for name in names for step in loaded_file.steps.find_by_word(name)}
            for step in sorted(steps, key=lambda step: step.index):
                for written in step.paths:
                    if _is_same_path(written, path, loaded_file, diagnosis):
                        return StepMatch(Reason.PATH, loaded_file, step if is_clear else None)
    return None


def _list_suspect_paths(diagnosis: Diagnosis) -> list[str]:
    """Return the paths in the call that may have caused the failure, ten at most."""
    if diagnosis.call.sought_path:
        return [diagnosis.call.sought_path]
    is_refused = diagnosis.cause is Cause.REFUSED
    paths = []
    for segment in diagnosis.suspects.values() if is_refused else diagnosis.run_event.segments:
        paths += [word for word in segment.words + segment.outputs if shell_words.is_path(word)]
    # A hook can block a command for any of its words, so its reason must name the path.
    return [path for path in paths if is_refused or diagnosis.mentions(path)][:10]


def _is_same_path(written: str, used: str, loaded_file: LoadedFile, diagnosis: Diagnosis) -> bool:
    """Tell whether a path that is written in the skill is the path that the call used."""
    call = diagnosis.call
    if call.finds_files_by_name and "/" in used:  # A Glob looks for the end of a path.
        return templates.is_same_path(used, f"/{written}")
    parts = templates.split_path(written)
    if sum(HOLE not in part for part in parts) > 1:
        is_its_folder = HOLE in parts[-1] and templates.is_same_path("/".join(parts[:-1]), used)
        is_match = is_its_folder or templates.is_same_path(written, used)
        return is_match and parts[0] not in _REMOTES
    # A bare name proves nothing about a folder that the agent chose itself, or only listed.
    if diagnosis.was_turned_down:
        return False
    if any(segment.program == "ls" for segment in diagnosis.suspects.values()):
        return False
    places = [written, f"{call.cwd}/{written}", f"{loaded_file.loaded.source.root}/{written}"]
    return templates.split_path(used) in map(templates.split_path, places)
