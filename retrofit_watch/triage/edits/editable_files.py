"""Reads the files that an edit may change: the skill's own, or else the texts last loaded."""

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
from retrofit_watch.skills.source import INSTRUCTIONS, KIT, SKILL, Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text.masking import clean, hide, keep_ends, mask, safe_line, secrets_in

CODEC = ("utf-8", "surrogateescape")  # Bytes that an edit does not touch are written back as read.


@dataclass(frozen=True)
class EditableFile:
    """One file of a skill, with its text and the facts that limit how it may be edited."""

    name: str  # its path within the skill
    path: str  # its real path, with links followed; empty if it is not on this machine
    text: str
    is_loaded: bool = True  # whether the client may load it as a skill's text, and act on it
    secrets: frozenset[str] = frozenset()  # the secrets found in any file of the skill
    takes_findings: bool = False  # whether it is a kit's `TODO.md`, to which lines are only added
    runs_at_load: bool = False  # whether loading the skill runs it, without asking anybody
    takes_new_lines: bool = False  # whether it is the root of a repo's instructions
    is_new: bool = False  # whether the edit would create it

    def masked(self, text: str) -> str:
        """Return a text cleaned for display, with its own secrets and the skill's masked."""
        return hide(mask(clean(text)), self.secrets)


class EditableFiles:
    """The files of one skill, or a kit's `TODO.md`, that an edit may change."""

    def __init__(self, location: Source | None, entry: str, ran: Iterable[Version] = ()) -> None:
        """Use the files at `location` or, if it is None, the texts of the versions that `ran`."""
        self.location = location
        self.entry = entry  # the name of the main file
        # Whole versions come last, so that they take the place of partial ones.
        versions = sorted(ran, key=lambda version: version.is_whole)
        self.loaded = {version.file: version.wording.text for version in versions}

    def read(self, name: str) -> EditableFile:
        """Read the named file, or raise `UserError` if it is not a readable file of the skill."""
        text = self._read_text(name)
        path = self._resolve_path(name) or ""
        if self.location and self.location.kind == KIT:
            return EditableFile(name, path, text, False, self.secrets, takes_findings=True)
        if self._is_instructions and name == self.entry:
            is_new = not os.path.lexists(path)
            return EditableFile(
                name, path, text, secrets=self.secrets, takes_new_lines=True, is_new=is_new
            )
        is_markdown = name.lower().endswith(".md") or path.lower().endswith(".md")
        is_loaded = is_markdown or self._is_instructions or path == self._resolve_path(self.entry)
        runs_at_load = not is_loaded and (path or name) in self._files_run_at_load
        return EditableFile(name, path, text, is_loaded, self.secrets, runs_at_load=runs_at_load)

    @property
    def _is_instructions(self) -> bool:
        return self.location is not None and self.location.kind == INSTRUCTIONS

    @cached_property
    def _listed(self) -> list[str]:
        """The names of the source's files, and of a root file of instructions yet to be made."""
        assert self.location
        names = files.list_file_names(self.location)
        if self._is_instructions and not os.path.lexists(self.location.path_of(self.entry)):
            return [self.entry, *names]
        return names

    @cached_property
    def tracked(self) -> set[str]:
        """The names of the skill's files that git tracks. The rest may be private data."""
        repo = git.root(self.location.root) if self.location else None
        if repo is None:
            return set()
        real_paths = {
            name: self._resolve_path(name) or "" for name in islice(self.names, files.MAX_FILES)
        }
        output = git.run(repo, "--literal-pathspecs", "ls-files", "-z", "--", *real_paths.values())
        in_git = {os.path.normpath(os.path.join(repo, name)) for name in (output or "").split("\0")}
        return {name for name, path in real_paths.items() if path in in_git}

    @cached_property
    def _files_run_at_load(self) -> set[str]:
        """The files that load-time commands can run, by path or, if they have none, by name."""
        commands = load_time_commands.commands_in(self._read_text_or_empty(self.entry))
        names = list(islice(self.names, files.MAX_FILES)) if commands else []
        names_run = load_time_commands.files_run_by(commands, names, self._read_text_or_empty)
        return {self._resolve_path(name) or name for name in names_run}

    def _read_text_or_empty(self, name: str) -> str:
        """Return the named file's text, or "" if it cannot be read."""
        with suppress(UserError):
            return self._read_text(name)
        return ""

    @cached_property
    def secrets(self) -> frozenset[str]:
        """The secrets in all of the skill's text files.

        One file can label a value as a secret, while another has the same value with no label.
        """
        secrets: set[str] = set()
        for name in islice(self.names, files.MAX_FILES):
            text = self._read_text_or_empty(name)
            if "\0" not in text:
                secrets |= secrets_in(clean(keep_ends(text)))
        return frozenset(secrets)

    @property
    def names(self) -> Iterator[str]:
        """The names of the files that an edit may change."""
        if self.location is None:
            return iter(self.loaded)
        return (name for name in self._listed if self._resolve_path(name))

    def _read_text(self, name: str) -> str:
        """Return the named file's text, or raise `UserError` with why it cannot be read."""
        if path := self._resolve_path(name):
            try:
                return disk.read_bytes(path, files.MAX_BYTES).decode(*CODEC)
            except OSError as error:
                if self._is_instructions and not os.path.lexists(path):
                    return ""
                raise UserError(disk.explain(error)) from None
        if self.location is None and name in self.loaded:
            return self.loaded[name]
        if self.location and self.location.kind == KIT:
            folder = safe_line(paths.abbreviate(self.location.root), 400)
            raise UserError(
                f"A finding goes only in {self.entry}, which must be a file in {folder}."
            )
        if self._is_instructions and name == self.entry:
            raise UserError(f"Git does not track {name}, so it is private, and is never edited.")
        is_a_link = self.location and os.path.islink(self.location.path_of(name))
        why = ", but a link that leads out of its folder and its repo" if is_a_link else ""
        shown_name = safe_line(name) or "A file with no name"
        raise UserError(f"{shown_name} is not a file of the skill{why}.")

    def _resolve_path(self, name: str) -> str | None:
        """Return the real path of the named file, or None if it is not a file of the skill.

        A link counts as a file of the skill if it leads to a file in the same repo.
        """
        if self.location is None or os.path.isabs(name) or ".." in paths.parts(name):
            return None
        if self._is_instructions:
            path = self.location.path_of(name)
            return paths.resolve_links(path) if name in self._listed else None
        if self.location.kind != SKILL and name != self.entry:
            return None
        if self.location.is_one_file:
            return self.location.path
        folder = self.location.root
        real_path = paths.resolve_links(self.location.path_of(name)) or ""
        repo = git.root(folder)
        boundary = repo if repo and git.root(real_path) == repo else folder
        parts = [part.lower() for part in plugins.parts_below(real_path, boundary) or ()]
        if parts and ".git" not in parts and os.path.isfile(real_path):
            return real_path
        return None
