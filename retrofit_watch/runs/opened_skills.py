"""Tracks the skills that the agent read with no load. To follow one is a run; to edit it is not."""

from __future__ import annotations

import os
from collections.abc import Sequence

from retrofit_watch.runs import step_matching
from retrofit_watch.runs.loaded_files import LoadedFile, find_skill_holding
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.skills.loaded_text import MAX_CHARS
from retrofit_watch.skills.source import SKILL_FILE
from retrofit_watch.system import paths
from retrofit_watch.transcript import file_reads
from retrofit_watch.transcript.events import ToolCall, ToolResult

MAX_OPENED = 10


class OpenedSkills:
    def __init__(self, runs: RunTracker) -> None:
        self._runs = runs
        self._opened: list[LoadedFile] = []  # the latest first
        self._edited_folders: set[str] = set()

    def note(self, call: ToolCall, result: ToolResult, loaded: Sequence[LoadedFile]) -> None:
        """Remember a `SKILL.md` that the call read, or forget a skill that it edited."""
        path = call.file if call.writes_a_file else file_reads.path_read_by(call)
        if result.failed or not (
            path.endswith(SKILL_FILE) or (call.writes_a_file and self._opened)
        ):
            return
        folder = _folder_of(path, call.cwd)
        if call.writes_a_file:
            found = find_skill_holding(self._opened, path, call.cwd)
            self._edited_folders.add(found[0].loaded.source.path if found else folder)
        elif paths.base_name(path) == SKILL_FILE and not find_skill_holding(loaded, path, call.cwd):
            text, is_whole = file_reads.text_read_by(call, result, MAX_CHARS)
            self._opened.insert(0, self._runs.opened_skill(folder, text, is_whole, result))
        self._opened = [
            each
            for each in self._opened[:MAX_OPENED]
            if each.loaded.source.path not in self._edited_folders
        ]

    def followed_by(self, call: ToolCall, loaded: Sequence[LoadedFile]) -> LoadedFile | None:
        """Return the opened skill that gave this command, unless a loaded one gives it as well."""
        if not (self._opened and call.command):
            return None
        for match in step_matching.match_command([*loaded, *self._opened], call):
            if match.loaded_file in self._opened and match.is_distinctive:
                source = match.loaded_file.run.source
                self._opened = [each for each in self._opened if each.run.source != source]
                return match.loaded_file
        return None


def _folder_of(path: str, cwd: str) -> str:
    """Return the absolute folder of a file, whose path may be one of another system."""
    has_a_drive = path[1:2] == ":"
    absolute = path if has_a_drive else os.path.join(cwd, os.path.expanduser(path))
    return absolute[: -len(paths.base_name(path)) - 1].replace("/./", "/")
