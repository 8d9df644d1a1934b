"""The commands that the client runs, unasked, when a skill loads, and the files that they run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence

# With the character before it, which decides whether the client runs it.
_COMMAND = re.compile(r"(?=(.?!`[^`]+`|```!(?:(?!```).)*))", re.DOTALL)
_WORD = re.compile(r"[\w./*-]+")
_IMPORT = re.compile(r"\b(?:import|from|require|source)\b.*|-m .*")
_THE_WHOLE_FOLDER = "CLAUDE_SKILL_DIR"


def commands_in(text: str) -> list[str]:
    return _COMMAND.findall(text)


def files_run_by(
    commands: Sequence[str], names: Sequence[str], read: Callable[[str], str]
) -> set[str]:
    """Find those of a skill's files that the commands name, and those that these name in turn."""
    found: set[str] = set()
    unread = [re.sub(r"""["'{}]""", "", each) for each in commands]
    while unread:
        text = unread.pop()
        words, targets = set(_WORD.findall(text)), set(_targets_in(text))
        for name in (each for each in names if each not in found and not each.endswith(".md")):
            *folders, file = name.split("/")
            called = {_THE_WHOLE_FOLDER, *folders, file, os.path.splitext(file)[0]}
            if file in words or called & targets:
                found.add(name)
                unread.append(read(name))
    return found


def _targets_in(text: str) -> Iterator[str]:
    """Yield what each path or import ends in. That can be a folder, or a file with no suffix."""
    for word in _WORD.findall(text):
        steps = [each for each in word.split("/") if each and "*" not in each]
        if steps and ("/" in word or word == _THE_WHOLE_FOLDER):
            yield steps[-1].rstrip(".")
    for line in _IMPORT.findall(text):
        yield from re.findall(r"(?<![\w/$-])[\w-]+(?![\w/-])", line)
