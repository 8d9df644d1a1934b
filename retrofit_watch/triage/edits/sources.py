"""The files that an edit is made on: the skill's own or, with none here, those last loaded."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass

from retrofit_watch import Problem
from retrofit_watch.skills import files, plugins
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.patterns.line_history import LineHistory

CODEC = ("utf-8", "surrogateescape")  # every byte that is not mended goes back as it came


@dataclass(frozen=True)
class File:
    name: str  # within the skill
    path: str  # with its links followed; empty if it is not on this machine
    text: str


class Sources:
    def __init__(self, history: LineHistory) -> None:
        self.location = history.location
        ran = sorted(history.versions.values(), key=lambda each: each.is_whole)
        self._loaded = {each.file: each.wording.text for each in ran}

    def name_of(self, file: str) -> str:
        """That of a command's one file is its own, not `SKILL.md`."""
        return paths.base_name(self.location.file) if self.location and file == files.MAIN else file

    def read(self, name: str) -> File:
        """A `Problem` unless it is one of the skill's."""
        path = self._path_of(name)
        if path:
            try:
                return File(name, path, disk.read_bytes(path, files.MAX_BYTES).decode(*CODEC))
            except OSError as error:
                raise Problem(disk.explain(error)) from None
        if self.location is None and name in self._loaded:
            return File(name, "", self._loaded[name])
        raise Problem(f"{safe_line(name) or 'A file with no name'} is not a file of the skill.")

    @property
    def names(self) -> Iterator[str]:
        if self.location is None:
            return iter(self._loaded)
        return filter(self._path_of, map(self.name_of, files.names_in(self.location.folder)))

    def _path_of(self, name: str) -> str | None:
        """A link counts if it leads to a file in the same repo."""
        if self.location is None or os.path.isabs(name) or ".." in paths.parts(name):
            return None
        folder = self.location.folder
        if files.is_one_file(folder):
            return folder if name == self.name_of(files.MAIN) else None
        real = paths.real(files.file_in(folder, name)) or ""
        repo = git.root(folder)
        home = repo if repo and git.root(real) == repo else folder
        below = [each.lower() for each in plugins.parts_below(real, home) or ()]
        return real if below and ".git" not in below and os.path.isfile(real) else None
