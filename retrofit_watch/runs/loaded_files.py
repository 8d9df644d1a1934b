"""One of a skill's files, as a run saw it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.runs.card import MAX_BLAMED_CHARS, Blame
from retrofit_watch.runs.session import Run, Version
from retrofit_watch.skills import files, loaded_text, steps, templates
from retrofit_watch.skills.loaded_text import MAX_CHARS, LoadedText
from retrofit_watch.skills.source import SKILL_FILE
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe
from retrofit_watch.transcript.events import ToolCall, ToolResult

_PRINTS = re.compile(r"cat|head(?: -n)?(?: -?\d+)?|sed -n 1,\d+p")  # a file, from its start
_LINE_NUMBER = re.compile(r"^ *(\d{1,7})[\t→]", re.MULTILINE)


@dataclass(eq=False)
class LoadedFile:
    run: Run
    loaded: LoadedText
    name: str  # within the skill's root
    text: str  # with blank lines in place of any before the part that was read
    is_whole: bool = True
    was_loaded: bool = True  # or the agent opened it by itself
    reached: set[int] = field(default_factory=set)  # the indexes of the lines that calls came from
    passed: set[int] = field(default_factory=set)  # and of those that one was seen to pass

    @property
    def is_entry(self) -> bool:
        """Whether it is the file that the client loads, and not one that comes with it."""
        return self.name == self.run.skill.entry

    @cached_property
    def steps(self) -> steps.Steps:
        return steps.of(self.text)

    @cached_property
    def version(self) -> Version:
        """Masked, and as the author wrote it."""
        wording = self.loaded.wording if self.is_entry else Wording(loaded_text.masked(self.text))
        return Version.of(self.run.skill.id, self.name, wording, self.is_whole)

    def blame(self, index: int, line: str) -> Blame:
        text, place = safe(line, MAX_BLAMED_CHARS), self.index_in_version(index)
        return Blame(
            file=self.name,
            path=self.loaded.source.path_of(self.name),
            text=text,
            version="" if place is None else self.version.id,
            index=index if place is None else place,
            values=tuple(value for value in self.loaded.values if value and value in text),
        )

    def index_in_version(self, index: int) -> int | None:
        return index if self._moved is None else self._moved.get(index)

    @cached_property
    def _moved(self) -> dict[int, int] | None:
        """Where each line went, if any did: a load-time command can print any number of them."""
        written = self.version.wording.text
        if written.count("\n") == self.text.count("\n"):
            return None
        places = {line: index for index, line in enumerate(written.split("\n"))}
        lines = enumerate(loaded_text.masked(self.text).split("\n"))
        return {index: places[line] for index, line in lines if line in places}


def holding(
    files_in_context: Sequence[LoadedFile], path: str, cwd: str
) -> tuple[LoadedFile, str] | None:
    """The main page of the skill that this file is bundled with, and its name there."""
    given = templates.steps_of(path)
    plain = templates.steps_of(path.replace("_", "-"))  # as a module spells the folder
    for loaded_file in files_in_context:
        folder = paths.parts(loaded_file.loaded.source.path)
        if not (loaded_file.is_entry and folder):
            continue
        # The same skill may be reached through a link, a worktree or a relative path.
        tail = [name.replace("_", "-") for name in folder[-2:]]
        for index in range(len(given) - len(tail)):
            if plain[index : index + len(tail)] == tail:
                return loaded_file, "/".join(given[index + len(tail) :])
        if paths.parts(cwd) == folder and given and not path.startswith(("/", "~", "$")):
            return loaded_file, "/".join(given)
    return None


def shown_by(
    call: ToolCall, result: ToolResult, files_in_context: Sequence[LoadedFile]
) -> LoadedFile | None:
    """The file of a loaded skill that the call read."""
    path = read_by(call)
    found = (
        holding(files_in_context, path, call.cwd) if path.lower().endswith(files.PROSE) else None
    )
    if found is None or found[1].upper() == SKILL_FILE.upper() or ".." in found[1].split("/"):
        return None
    main, name = found
    return LoadedFile(main.run, main.loaded, name, *text_of(call, result))


def read_by(call: ToolCall) -> str:
    """The one file that it shows."""
    if call.tool == "Read":
        return call.file
    segments = (
        shell_words.core(call.command) if ".md" in call.command or "cat " in call.command else []
    )
    shown = [each.words for each in segments if _PRINTS.fullmatch(" ".join(each.words[:-1]))]
    return shown[0][-1] if len(shown) == 1 else ""


def text_of(call: ToolCall, result: ToolResult) -> tuple[str, bool]:
    """Of the file that it read, and whether that is all of it."""
    output = result.text
    numbered = _LINE_NUMBER.match(output) if call.tool == "Read" else None
    text = _LINE_NUMBER.sub("", output[:MAX_CHARS]) if numbered else output[:MAX_CHARS]
    skipped = min(int(numbered[1]) - 1, MAX_CHARS) if numbered else 0
    text = "\n" * skipped + text.partition("\n\n<system-reminder>")[0]
    is_a_part = call.input.get("limit") or re.search(r"\||\b(?:head|sed) ", call.command)
    return text, not (skipped > 0 or is_a_part)
