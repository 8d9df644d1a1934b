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
_REST_OF_A_PATH = re.compile(r"[\w./-]*\w")
_END_OF_A_COMMAND = r"""(?=[ \t]*(?:[`&|;)#'"]|\d?>|$))"""


class Swap(NamedTuple):
    """A path or a command, and what takes its place. With no `new`, that is not known."""

    old: str
    new: str = ""
    is_whole_command: bool = False  # a command that goes on after `old` is another command
    is_new_here: bool = False  # `new` is a path, and the repo has it

    def is_in(self, text: str) -> bool:
        """Tell whether a text has the old words, and does not have the new ones already."""
        if not self._pattern.search(text):
            return False
        without_old = self._pattern.sub("", text) if self.new in self.old else text
        return not (self.new and whole(self.new).search(without_old))

    def apply(self, text: str) -> str:
        """Replace the old words in a text, if it `is_in` it."""
        if not self.is_in(text):
            return text
        return self._pattern.sub(lambda found: (found["dot"] or "") + self.new, text)

    def holds_in(self, text: str, roots: Sequence[str]) -> bool:
        """Tell whether the old path is missing for a text too, and the new one would serve it.

        Relative paths in that text start at one of the `roots`.
        """
        if any(exists(path, roots) for path in paths_starting_with(self.old, text)):
            return False
        if not self.is_new_here:
            return True
        if self.old.endswith("/") and self.old.count("/") == 1:
            # Many projects have a folder of that name, so only a file that moved with it counts.
            moved = paths_starting_with(self.new, self.apply(text))
            return any(path.startswith(self.new) and exists(path, roots) for path in moved)
        return exists(self.new, roots)

    @property
    def _pattern(self) -> re.Pattern[str]:
        return whole(self.old, _END_OF_A_COMMAND if self.is_whole_command else "")


def whole(words: str, followed_by: str = "") -> re.Pattern[str]:
    """Return a pattern for these words where they stand whole, or start a longer path."""
    end = "" if words.endswith("/") else r"(?![\w-]|[.:]\w)"
    return re.compile(rf"(?<![\w./-])(?P<dot>\./)?{re.escape(words)}{end}{followed_by}", re.M)


def paths_starting_with(words: str, text: str) -> list[str]:
    """List the whole paths in a text that begin with these words, if they are a path."""
    starts = whole(words).finditer(text) if shell_words.is_path(words) else ()
    found = (_REST_OF_A_PATH.match(text, start.end() - len(words)) for start in starts)
    return [path[0] for path in found if path]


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
        return Swap(moved.old + "/", moved.new + "/", is_new_here=True)
    if old == new or HOLE in old + new:
        return None
    return Swap(old, new, is_new_here=exists(new, roots))


def _find_command(before: str, after: str) -> Swap | None:
    """Return the one command that changed, from its program to the last word that differs."""
    old_code, new_code = (CODE_SPAN.findall(line) or [line.strip()] for line in (before, after))
    changed = [pair for pair in zip(old_code, new_code) if pair[0] != pair[1]]
    if len(old_code) != len(new_code) or len(changed) != 1:
        return None
    old, new = (code.removeprefix("./").split(" ") for code in changed[0])
    # Words that were only added may suit no longer command, such as one that has them already.
    only_adds = set(old) <= set(new)
    while not only_adds and min(len(old), len(new)) > 2 and old[-1] == new[-1]:
        old.pop()
        new.pop()
    swap = Swap(" ".join(old), " ".join(new), is_whole_command=only_adds)
    return swap if is_a_command(swap.old) else None


def is_a_command(words: str) -> bool:
    """Tell whether some words are a script, or a program with more than placeholders."""
    first, _, rest = words.partition(" ")
    has_an_argument = not all(map(templates.is_hole, templates.with_holes(rest).split()))
    return shell_words.is_path(first) or (
        has_an_argument and bool(_STARTS_WITH_A_PROGRAM.match(words))
    )
