"""The part of a shell command that carries its meaning."""

from __future__ import annotations

import re

from retrofit_watch.text import shell

_SCAFFOLDING = frozenset(
    (
        "cd",
        "pushd",
        "popd",
        "sleep",
        "echo",
        "printf",
        "export",
        "set",
        "true",
        ":",
        "disown",
        "wait",
    )
)
_FILTERS = frozenset(("head", "tail", "grep", "tee", "sort", "uniq", "wc", "cat", "cut", "less"))
_INTERPRETERS = frozenset(("bash", "sh", "zsh", "python", "python3", "node"))
_FILE_NAME = re.compile(r"[\w-]\.[A-Za-z]\w{0,4}$")


def core(command: str) -> list[shell.Segment]:
    """The segments that do the work: no `cd`, `sleep`, `| tail`, or `bash` before a script."""
    found = [segment for segment in _unfiltered(command) if segment.program not in _SCAFFOLDING]
    for segment in found:
        if segment.program in _INTERPRETERS and segment.words[1:] and is_path(segment.words[1]):
            del segment.words[0]
    return found


def without_plumbing(command: str) -> list[list[str]]:
    """The words that change what the command does, not how its output is shown."""
    return [segment.prefix + segment.words for segment in _unfiltered(command)]


def is_path(word: str) -> bool:
    if word.startswith("-") or " " in word or "://" in word or not any(map(str.isalpha, word)):
        return False
    return "/" in word or _FILE_NAME.search(word) is not None


def _unfiltered(command: str) -> list[shell.Segment]:
    segments = shell.segments(command)
    return [each for each in segments if not (each.piped and each.program in _FILTERS)]
