"""Skills that the agent read with no load. To follow one is a run; to edit it is not."""

from __future__ import annotations

import os
from collections.abc import Sequence

from retrofit_watch.runs import loaded_files, step_matching
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.skills.source import SKILL_FILE
from retrofit_watch.system import paths
from retrofit_watch.transcript.events import ToolCall, ToolResult

MAX_OPENED = 10


class OpenedSkills:
    def __init__(self, loads: RunTracker) -> None:
        self._loads = loads
        self._pages: list[LoadedFile] = []  # the latest first
        self._edited: set[str] = set()  # folders

    def note(self, call: ToolCall, result: ToolResult, loaded: Sequence[LoadedFile]) -> None:
        path = call.file if call.writes else loaded_files.read_by(call)
        if result.failed or not (path.endswith(SKILL_FILE) or (call.writes and self._pages)):
            return
        folder = os.path.join(call.cwd, os.path.expanduser(path)) if path[1:2] != ":" else path
        folder = folder[: -len(paths.base_name(path)) - 1].replace("/./", "/")
        if call.writes:
            found = loaded_files.holding(self._pages, path, call.cwd)
            self._edited.add(found[0].loaded.source.path if found else folder)
        elif paths.base_name(path) == SKILL_FILE and not loaded_files.holding(
            loaded, path, call.cwd
        ):
            self._pages.insert(
                0, self._loads.only_read(folder, *loaded_files.text_of(call, result), result)
            )
        self._pages = [
            e for e in self._pages[:MAX_OPENED] if e.loaded.source.path not in self._edited
        ]

    def followed_by(self, call: ToolCall, loaded: Sequence[LoadedFile]) -> LoadedFile | None:
        """The one whose command this is, unless a loaded skill gives it just as well."""
        if not (self._pages and call.command):
            return None
        for match in step_matching.of_command([*loaded, *self._pages], call):
            if match.loaded_file in self._pages and match.is_distinctive:
                self._pages = [
                    e for e in self._pages if e.run.source != match.loaded_file.run.source
                ]
                return match.loaded_file
        return None
