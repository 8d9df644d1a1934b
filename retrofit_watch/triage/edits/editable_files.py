"""The files that an edit is made on: the skill's own or, with none here, those last loaded."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from retrofit_watch import UserError
from retrofit_watch.runs.session import Version
from retrofit_watch.skills import files, load_time_commands, plugins
from retrofit_watch.skills.source import KIT, SKILL, Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text.masking import clean, ends, hide, mask, safe_line, secrets_in

CODEC = ("utf-8", "surrogateescape")  # every byte that is not mended goes back as it came


@dataclass(frozen=True)
class EditableFile:
    name: str  # within the skill
    path: str  # with its links followed; empty if it is not on this machine
    text: str
    is_loaded: bool = True  # the client may take it for a skill's text, and act on what it says
    secrets: frozenset[str] = frozenset()  # that any file of the skill has
    takes_findings: bool = False  # it is a kit's `TODO.md`, to which lines are only added
    runs_at_load: bool = False  # with nobody asked

    def masked(self, text: str) -> str:
        return hide(mask(clean(text)), self.secrets)


class EditableFiles:
    def __init__(self, location: Source | None, entry: str, ran: Iterable[Version] = ()) -> None:
        self.location, self.entry = location, entry
        ran = sorted(ran, key=lambda each: each.is_whole)
        self.loaded = {each.file: each.wording.text for each in ran}

    def read(self, name: str) -> EditableFile:
        """A `UserError` unless it is one of the skill's."""
        text, path = self._text_of(name), self._path_of(name) or ""
        is_markdown = any(each.lower().endswith(".md") for each in (name, path))
        is_loaded = is_markdown or path == self._path_of(self.entry)
        if self.location and self.location.kind == KIT:
            return EditableFile(name, path, text, False, self.secrets, takes_findings=True)
        runs_at_load = not is_loaded and (path or name) in self._run_at_load
        return EditableFile(name, path, text, is_loaded, self.secrets, runs_at_load=runs_at_load)

    @cached_property
    def tracked(self) -> set[str]:
        """The names that lead to a file in git. The rest may be the user's private data."""
        repo = git.root(self.location.root) if self.location else None
        if repo is None:
            return set()
        real = {name: self._path_of(name) or "" for name in islice(self.names, files.MAX_FILES)}
        listed = git.run(repo, "--literal-pathspecs", "ls-files", "-z", "--", *real.values()) or ""
        in_git = {os.path.normpath(os.path.join(repo, each)) for each in listed.split("\0")}
        return {name for name, path in real.items() if path in in_git}

    @cached_property
    def _run_at_load(self) -> set[str]:
        commands = load_time_commands.commands_in(self._text_or_nothing(self.entry))
        names = list(islice(self.names, files.MAX_FILES)) if commands else []
        found = load_time_commands.files_run_by(commands, names, self._text_or_nothing)
        return {self._path_of(each) or each for each in found}

    def _text_or_nothing(self, name: str) -> str:
        with suppress(UserError):
            return self._text_of(name)
        return ""

    @cached_property
    def secrets(self) -> frozenset[str]:
        """One file can name a value that another has bare."""
        found: set[str] = set()
        for name in islice(self.names, files.MAX_FILES):
            text = self._text_or_nothing(name)
            found |= set() if "\0" in text else secrets_in(clean(ends(text)))
        return frozenset(found)

    @property
    def names(self) -> Iterator[str]:
        if self.location is None:
            return iter(self.loaded)
        return filter(self._path_of, files.names_in(self.location))

    def _text_of(self, name: str) -> str:
        if path := self._path_of(name):
            try:
                return disk.read_bytes(path, files.MAX_BYTES).decode(*CODEC)
            except OSError as error:
                raise UserError(disk.explain(error)) from None
        if self.location is None and name in self.loaded:
            return self.loaded[name]
        if self.location and self.location.kind == KIT:
            folder = safe_line(paths.abbreviate(self.location.root), 400)
            raise UserError(
                f"A finding goes only in {self.entry}, which must be a file in {folder}."
            )
        is_a_link = self.location and os.path.islink(self.location.path_of(name))
        why = ", but a link that leads out of its folder and its repo" if is_a_link else ""
        named = safe_line(name) or "A file with no name"
        raise UserError(f"{named} is not a file of the skill{why}.")

    def _path_of(self, name: str) -> str | None:
        """A link counts if it leads to a file in the same repo."""
        if self.location is None or os.path.isabs(name) or ".." in paths.parts(name):
            return None
        if self.location.kind != SKILL and name != self.entry:
            return None
        if self.location.is_one_file:
            return self.location.path
        folder = self.location.root
        real = paths.real(self.location.path_of(name)) or ""
        repo = git.root(folder)
        home = repo if repo and git.root(real) == repo else folder
        below = [each.lower() for each in plugins.parts_below(real, home) or ()]
        return real if below and ".git" not in below and os.path.isfile(real) else None
