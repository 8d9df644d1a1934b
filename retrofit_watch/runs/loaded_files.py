"""Describes one of a skill's files as a run saw it, and finds the skill that holds a path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.runs.card import MAX_BLAMED_CHARS, Blame
from retrofit_watch.runs.session import Run, Version
from retrofit_watch.skills import loaded_text, steps, templates
from retrofit_watch.skills.loaded_text import MAX_CHARS, LoadedText
from retrofit_watch.skills.source import PROSE, SKILL_FILE
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe
from retrofit_watch.transcript import file_reads
from retrofit_watch.transcript.events import ToolCall, ToolResult


@dataclass(eq=False)
class LoadedFile:
    """The text of a skill's file in one run, and the lines of it that the run's calls took."""

    run: Run
    loaded: LoadedText  # the skill's entry file
    name: str  # within the skill's root
    text: str  # with blank lines in place of any before the part that was read
    is_whole: bool = True
    was_loaded: bool = True  # by the client; or else the agent opened it by itself
    is_root_of_instructions: bool = False
    reached: set[int] = field(default_factory=set)  # the indexes of the lines that calls came from
    passed: set[int] = field(default_factory=set)  # and of those whose call was seen to pass

    @property
    def is_entry(self) -> bool:
        """Whether it is the file that the client loads, and not one that comes with it."""
        if self.run.skill.is_instructions:
            return self.is_root_of_instructions
        return self.name == self.run.skill.entry

    @cached_property
    def steps(self) -> steps.Steps:
        return steps.parse_steps(self.text)

    def hide_secrets(self, hide: Callable[[str], str]) -> None:
        """Take the session's secrets out of the text. Call this before `version` or `blame`."""
        self.text = hide(self.text)
        self.loaded = self.loaded.with_texts_changed(hide)

    @cached_property
    def version(self) -> Version:
        """The text as it can be stored: masked, and as the author wrote it."""
        wording = (
            self.loaded.wording
            if self.is_entry and not self.run.skill.is_instructions  # nothing is filled in there
            else Wording(loaded_text.mask_skill_text(self.text))
        )
        return Version.from_content(self.run.skill.id, self.name, wording, self.is_whole)

    def blame(self, index: int, line: str) -> Blame:
        """Describe the line with this index and text, masked, as the cause of a card."""
        text, place = safe(line, MAX_BLAMED_CHARS), self.index_in_version(index)
        values = [] if self.run.skill.is_instructions else self.loaded.values
        return Blame(
            file=self.name,
            path=self.loaded.source.path_of(self.name),
            text=text,
            version="" if place is None else self.version.id,
            index=index if place is None else place,
            values=tuple(value for value in values if value and value in text),
        )

    def index_in_version(self, index: int) -> int | None:
        """Return where a line of the loaded text is in `version`; None if it is not there."""
        return index if self._moved_lines is None else self._moved_lines.get(index)

    @cached_property
    def _moved_lines(self) -> dict[int, int] | None:
        """Where each line is in `version`, if any moved: a load-time command can print several."""
        written = self.version.wording.text
        if written.count("\n") == self.text.count("\n"):
            return None
        places = {line: index for index, line in enumerate(written.split("\n"))}
        lines = enumerate(loaded_text.mask_skill_text(self.text).split("\n"))
        return {index: places[line] for index, line in lines if line in places}


def find_skill_holding(
    loaded_files: Sequence[LoadedFile], path: str, cwd: str
) -> tuple[LoadedFile, str] | None:
    """Return the entry file of the loaded skill whose folder has this path, and its name there."""
    names = templates.split_path(path)
    dashed = templates.split_path(path.replace("_", "-"))  # a module spells the folder with `_`
    for loaded_file in loaded_files:
        folder = paths.parts(loaded_file.loaded.source.path)
        if not (loaded_file.is_entry and folder) or loaded_file.run.skill.is_instructions:
            continue
        # The same skill may be reached through a link, a worktree or a relative path.
        tail = [name.replace("_", "-") for name in folder[-2:]]
        for index in range(len(names) - len(tail)):
            if dashed[index : index + len(tail)] == tail:
                return loaded_file, "/".join(names[index + len(tail) :])
        if paths.parts(cwd) == folder and names and not path.startswith(("/", "~", "$")):
            return loaded_file, "/".join(names)
    return None


def bundled_file_read_by(
    call: ToolCall, result: ToolResult, loaded_files: Sequence[LoadedFile]
) -> LoadedFile | None:
    """Return the file that a call read, if it is a text that comes with a loaded skill."""
    path = file_reads.path_read_by(call)
    if not path.lower().endswith(PROSE):
        return None
    found = find_skill_holding(loaded_files, path, call.cwd)
    if found is None:
        return None
    entry, name = found
    if name.upper() == SKILL_FILE.upper() or ".." in name.split("/"):
        return None
    text, is_whole = file_reads.text_read_by(call, result, MAX_CHARS)
    return LoadedFile(entry.run, entry.loaded, name, text, is_whole)
