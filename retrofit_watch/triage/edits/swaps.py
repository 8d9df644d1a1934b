"""Finds the path or the command that an edit replaces, so that other lines can get the same."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from retrofit_watch.skills import steps, templates
from retrofit_watch.skills.negative_examples import CODE_SPAN
from retrofit_watch.skills.templates import HOLE
from retrofit_watch.text import shell_words
from retrofit_watch.triage.store.documents import Replacement

_STARTS_WITH_A_PROGRAM = re.compile(r"(?:[a-z][\w-]*|\S*/\S+) \S")


class Swap(NamedTuple):
    """Some words, and those that take their place."""

    old: str
    new: str

    def apply(self, text: str) -> str:
        """Replace the old words in a text, unless they are only the start of the new ones there."""
        if self.old in self.new and self.new in text:
            return text
        return whole(self.old).sub(lambda found: (found["dot"] or "") + self.new, text)


def whole(words: str) -> re.Pattern[str]:
    """Return a pattern for these words where they stand whole, or start a longer path."""
    end = "" if words.endswith("/") else r"(?![\w-]|\.\w)"
    return re.compile(rf"(?<![\w./-])(?P<dot>\./)?{re.escape(words)}{end}")


def find(replacements: Iterable[Replacement], roots: Sequence[str]) -> list[Swap]:
    """List the paths and commands that an edit replaces. Relative paths start at the `roots`."""
    swaps = []
    for replacement in replacements:
        for before, after in _pair_lines(replacement):
            swaps.append(_find_path(before, after, roots) or _find_command(before, after))
    return [swap for swap in dict.fromkeys(swaps) if swap]


def exists(path: str, roots: Sequence[str]) -> bool:
    """Tell whether a relative path leads to something from any of these folders."""
    return any(os.path.lexists(os.path.join(root, path)) for root in roots)


def _pair_lines(replacement: Replacement) -> Iterator[tuple[str, str]]:
    """Yield each line that a replacement rewrites, with what it becomes."""
    old, new = replacement.old.splitlines(), replacement.new.splitlines()
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "replace" and end - start == new_end - new_start:
            yield from zip(old[start:end], new[new_start:new_end])


def _find_path(before: str, after: str, roots: Sequence[str]) -> Swap | None:
    """Return the one path that changed or, if its whole folder has moved, that folder."""
    old_paths, new_paths = (set(steps.find_paths(line)) for line in (before, after))
    if len(old_paths - new_paths) != 1 or len(new_paths - old_paths) != 1:
        return None
    [old], [new] = old_paths - new_paths, new_paths - old_paths
    old, new = (path.removeprefix("./").rstrip("/") for path in (old, new))
    old_folder, new_folder = old.split("/"), new.split("/")
    while min(len(old_folder), len(new_folder)) > 1 and old_folder[-1] == new_folder[-1]:
        old_folder.pop()
        new_folder.pop()
    moved = Swap("/".join(old_folder), "/".join(new_folder))
    if moved.old != old and exists(moved.new, roots) and not exists(moved.old, roots):
        return Swap(moved.old + "/", moved.new + "/")
    return Swap(old, new) if old != new and HOLE not in old + new else None


def _find_command(before: str, after: str) -> Swap | None:
    """Return the one command that changed, from its program to the last word that differs."""
    old_code, new_code = (CODE_SPAN.findall(line) or [line.strip()] for line in (before, after))
    changed = [pair for pair in zip(old_code, new_code) if pair[0] != pair[1]]
    if len(old_code) != len(new_code) or len(changed) != 1:
        return None
    old, new = (code.removeprefix("./").split(" ") for code in changed[0])
    while min(len(old), len(new)) > 2 and old[-1] == new[-1]:
        old.pop()
        new.pop()
    swap = Swap(" ".join(old), " ".join(new))
    return swap if is_a_command(swap.old) else None


def is_a_command(words: str) -> bool:
    """Tell whether some words are a script, or a program with more than placeholders."""
    first, _, rest = words.partition(" ")
    has_an_argument = not all(map(templates.is_hole, templates.with_holes(rest).split()))
    return shell_words.is_path(first) or (
        has_an_argument and bool(_STARTS_WITH_A_PROGRAM.match(words))
    )
