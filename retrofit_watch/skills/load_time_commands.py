"""Finds the commands that the client runs unasked when a skill loads, and the files they run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence

# A match includes the character before the command, which decides whether the client runs it.
_COMMAND = re.compile(r"(?=(.?!`[^`]+`|```!(?:(?!```).)*))", re.DOTALL)
_WORD = re.compile(r"[\w./*-]+")
_IMPORT = re.compile(r"\b(?:import|from|require|source)\b.*|-m .*")
_SKILL_DIR_VARIABLE = "CLAUDE_SKILL_DIR"  # it names the skill's whole folder


def commands_in(text: str) -> list[str]:
    """List the load-time commands in a skill's text, with the markup around each."""
    return _COMMAND.findall(text)


def files_run_by(
    commands: Sequence[str], names: Sequence[str], read: Callable[[str], str]
) -> set[str]:
    """Find the skill's files that the commands refer to, directly or through other such files.

    `names` are the names of all the skill's files, and `read` returns a file's text by its name.
    """
    reached: set[str] = set()
    pending = [re.sub(r"""["'{}]""", "", command) for command in commands]
    while pending:
        text = pending.pop()
        words = set(_WORD.findall(text))
        targets = set(_find_targets(text))
        for name in names:
            if name in reached or name.endswith(".md"):
                continue
            *folders, file = name.split("/")
            aliases = {_SKILL_DIR_VARIABLE, *folders, file, os.path.splitext(file)[0]}
            if file in words or aliases & targets:
                reached.add(name)
                pending.append(read(name))
    return reached


def _find_targets(text: str) -> Iterator[str]:
    """Yield the last component of each path in a text, and the names in each import.

    A target can be a folder, or a file without its suffix.
    """
    for word in _WORD.findall(text):
        parts = [part for part in word.split("/") if part and "*" not in part]
        if parts and ("/" in word or word == _SKILL_DIR_VARIABLE):
            yield parts[-1].rstrip(".")
    for line in _IMPORT.findall(text):
        yield from re.findall(r"(?<![\w/$-])[\w-]+(?![\w/-])", line)
