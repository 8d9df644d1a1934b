"""Finds the lines that have some words, in all of the user's watched files of one repo."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from retrofit_watch.skills import files, instructions, layout, ownership
from retrofit_watch.skills.source import AGENT, COMMAND, SKILL_FILE, Source
from retrofit_watch.system import git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.edits import swaps

MAX_FILES = 200

_REST_OF_A_PATH = re.compile(r"[\w./-]*\w")


@dataclass(frozen=True)
class OtherLine:
    """A line that has the same words as a line that failed."""

    source: Source  # the skill, command, agent or instructions that the file belongs to
    repo: str
    name: str  # the file's name in the repo
    number: int  # counted from 1
    text: str  # not masked
    words: str  # those that it has in common with the line that failed

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.repo, self.name))

    @property
    def name_in_source(self) -> str:
        return os.path.relpath(self.path, self.source.root).replace(os.sep, "/")

    @property
    def roots(self) -> list[str]:
        """The folders at which a relative path in the line may start."""
        return [os.path.dirname(self.path), self.source.root, self.repo]

    @property
    def place(self) -> str:
        """The file and the line's number, in the form that `--leave` takes."""
        return f"{self.name}:{self.number}"

    @property
    def label(self) -> str:
        """A short name for the file, such as its skill's name."""
        if self.path == self.source.entry_path:
            return safe_line(self.source.name)
        return safe_line("/".join(self.name.split("/")[-2:]))

    def paths_starting_with(self, words: str, text: str = "") -> list[str]:
        """List the whole paths that begin with these words, in the line or else in `text`."""
        text = text or self.text
        found = (
            _REST_OF_A_PATH.match(text, each.start()) for each in swaps.whole(words).finditer(text)
        )
        return [path[0] for path in found if path and shell_words.is_path(words)]


def find(words: str, edited: Source, config: Config) -> Iterator[OtherLine]:
    """Yield the lines that have these words, in the repo of a skill, and its own lines first.

    Of identical files only one is searched. A path that exists from a line's file does not count.
    """
    repo = git.root(edited.root)
    if repo is None:
        return
    listing = git.run(repo, "grep", "-I", "-l", "-z", "--no-color", "-F", "-e", words) or ""
    owned = [(name, _find_owner(repo, name, edited)) for name in listing.split("\0") if name]
    owned.sort(key=lambda pair: (pair[1] != edited, not pair[0].startswith(".claude/")))
    searched = set()
    for name, source in [pair for pair in owned if pair[1]][:MAX_FILES]:
        path = os.path.normpath(os.path.join(repo, name))
        lines = tuple(files.read_lines(path))
        if source is None or lines in searched or paths.resolve_links(path) != path:
            continue
        if source != edited and not ownership.watch_of(source, config):
            continue
        searched.add(lines)
        for number, text in enumerate(lines, 1):
            if swaps.whole(words).search(text):
                line = OtherLine(source, repo, name, number, text.rstrip("\r"), words)
                if not any(
                    swaps.exists(each, line.roots) for each in line.paths_starting_with(words)
                ):
                    yield line


def _find_owner(repo: str, name: str, edited: Source) -> Source | None:
    """Find the skill, command, agent or instructions that a tracked file is part of."""
    path = os.path.normpath(os.path.join(repo, name))
    folder = path
    while folder != repo and folder != (parent := os.path.dirname(folder)):
        kind = {"commands": COMMAND, "agents": AGENT}.get(paths.base_name(folder))
        if kind and name.endswith(".md"):
            if edited.kit and parent == repo:
                return Source(kind, path, edited.kit)
            if paths.base_name(parent) == ".claude" or layout.name_of_plugin(parent):
                return Source(kind, path)
        if os.path.isfile(os.path.join(parent, SKILL_FILE)):
            return Source.for_skill(parent)
        folder = parent
    is_an_instruction = name.endswith(".md") and name in instructions.list_files(repo)
    return Source.for_instructions(repo) if is_an_instruction else None
