"""Finds the lines that give a path or a command, in all of the user's watched files of one repo."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retrofit_watch.skills import files, instructions, layout, ownership, steps
from retrofit_watch.skills.source import AGENT, COMMAND, SKILL_FILE, Source
from retrofit_watch.system import git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.edits.swaps import Swap

MAX_FILES = 200
LINES_AFTER_CD = 10  # for how many lines a `cd` may still be in force

_CD = re.compile(r"""\bcd ["']?([\w.][\w./-]*)""")


@dataclass(frozen=True)
class OtherLine:
    """A line that has the same words as a line that failed."""

    source: Source  # the skill, command, agent or instructions that the file belongs to
    path: str
    name: str  # the file's name in the repo
    number: int  # counted from 1
    text: str  # not masked
    words: str  # those that it has in common with the line that failed
    roots: Sequence[str]  # the folders at which a relative path in the line may start

    @property
    def name_in_source(self) -> str:
        return os.path.relpath(self.path, self.source.root).replace(os.sep, "/")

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


def find(swap: Swap, edited: Source, config: Config) -> Iterator[OtherLine]:
    """Yield the lines in a skill's repo for which a swap holds, and the skill's own lines first.

    Of identical copies of a file, only one counts.
    """
    repo = git.root(edited.root)
    if repo is None:
        return
    listing = git.run(repo, "grep", "-Ilz", "--no-color", "-F", "-e", swap.old, "--", "*.md") or ""
    names = filter(None, listing.split("\0"))
    owned = [(name, source) for name in names if (source := _find_owner(repo, name, edited))]
    owned.sort(key=lambda pair: (pair[1] != edited, not pair[0].startswith(".claude/")))
    counted = set()
    for name, source in owned[:MAX_FILES]:
        path = os.path.normpath(os.path.join(repo, name))
        content = paths.base_name(name), *files.read_lines(path)
        if content in counted or paths.resolve_links(path) != path:
            continue
        if source == edited or ownership.watch_of(source, config):
            for number, text, roots in _find_in_file(swap, path, repo):
                counted.add(content)
                yield OtherLine(source, path, name, number, text, swap.old, roots)


def list_folders_above(path: str, repo: str) -> list[str]:
    """List the folders that hold a file, from its own up to the top of its repo."""
    folders = []
    while path != repo and path != os.path.dirname(path):
        path = os.path.dirname(path)
        folders.append(path)
    return folders


def _find_in_file(swap: Swap, path: str, repo: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the number, text and roots of each line that advises the words, and does not warn."""
    lines = [line.rstrip("\r") for line in files.read_lines(path)]
    for step in steps.parse_steps("\n".join(lines)).find_by_word(swap.old):
        for index in step.span:
            above = "\n".join(lines[max(0, index - LINES_AFTER_CD) : index + 1])
            roots = list_folders_above(path, repo)
            roots += [os.path.join(repo, folder) for folder in _CD.findall(above)]
            is_advice = swap.is_in(step.advice) or len(step.lines) > 1
            if is_advice and swap.is_in(lines[index]) and swap.holds_in(lines[index], roots):
                yield index + 1, lines[index], roots


def _find_owner(repo: str, name: str, edited: Source) -> Source | None:
    """Find the skill, command, agent or instructions that would have the agent read a file."""
    path = os.path.normpath(os.path.join(repo, name))
    if name in instructions.list_files(repo):
        return Source.for_instructions(repo)
    for folder in list_folders_above(path, repo):
        parent = os.path.dirname(folder)
        if kind := {"commands": COMMAND, "agents": AGENT}.get(paths.base_name(folder)):
            if edited.kit and parent == repo:
                return Source(kind, path, edited.kit)
            if paths.base_name(parent) == ".claude" or layout.name_of_plugin(parent):
                return Source(kind, path)
        if entry := files.read_lines(os.path.join(folder, SKILL_FILE)):
            # Another file is read only if the skill names it. A changelog, say, is not.
            file = paths.base_name(name)
            is_read = file == SKILL_FILE or any(file in line for line in entry)
            return Source.for_skill(folder) if is_read else None
    return None
