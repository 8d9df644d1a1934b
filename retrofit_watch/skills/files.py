"""A skill's files as they are today.

A command or an agent is one file. Its path stands for a folder, in which it is `MAIN`.
"""

from __future__ import annotations

import itertools
import os
from functools import lru_cache

from retrofit_watch.skills import plugins
from retrofit_watch.system import disk, paths

MAIN = "SKILL.md"
PROSE = (".md", ".txt", ".mdx", ".rst")
MAX_BYTES = 1 << 20
MAX_FILES = 200


def is_one_file(folder: str) -> bool:
    is_a_skills = paths.parts(folder)[-2:-1] == ["skills"]
    return folder.endswith(".md") and not (is_a_skills or os.path.isdir(folder))


def name_of(path: str) -> str:
    """An agent's."""
    lines = lines_of(path)
    named = (
        e[5:].strip().strip("\"'") for e in lines[: body_start(lines)] if e.startswith("name:")
    )
    return next(named, "") or paths.base_name(path).removesuffix(".md")


def main_file(folder: str) -> str:
    return file_in(folder, MAIN)


def file_in(folder: str, name: str) -> str:
    """The folder may have been written on another system."""
    if name in (MAIN, paths.base_name(folder)) and is_one_file(folder):
        return folder
    separator = "\\" if "\\" in folder and "/" not in folder else "/"
    return folder.rstrip(separator) + separator + name.replace("/", separator)


def inside(folder: str, name: str) -> str | None:
    """The real path of one of a skill's files; None if the name, or a link, leads out of it."""
    if is_one_file(folder):
        return paths.real(folder) if name in (MAIN, paths.base_name(folder)) else None
    real = paths.real(os.path.join(folder, name))
    return real if real and plugins.parts_below(real, folder) else None


def all_in(folder: str) -> list[str]:
    """The paths of a skill's files and folders."""
    found = []
    for parent, folders, names in itertools.islice(os.walk(folder), MAX_FILES):
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "node_modules")
        found += [parent, *(os.path.join(parent, each) for each in sorted(names)[:MAX_FILES])]
    return found


def prose_in(folder: str) -> list[str]:
    """The names of the files that can hold steps, `SKILL.md` first."""
    return [each for each in names_in(folder) if each.lower().endswith(PROSE)][:MAX_FILES]


def names_in(folder: str) -> list[str]:
    """Of its files and folders, `SKILL.md` first."""
    if is_one_file(folder):
        return [MAIN]
    names = (os.path.relpath(each, folder).replace(os.sep, "/") for each in all_in(folder))
    return sorted(names, key=lambda name: name != MAIN)


def lines_of(path: str) -> list[str]:
    """None of them, if the file cannot be read."""
    return _lines(path, disk.stamp(path))


def body_start(lines: list[str]) -> int:
    """How many lines the frontmatter takes."""
    if not lines or lines[0].strip() != "---":
        return 0
    return next((n for n, line in enumerate(lines[1:], 2) if line.strip() == "---"), 0)


def body_of(path: str) -> str:
    return body_in(lines_of(path))


def body_in(lines: list[str]) -> str:
    return "\n".join(lines[body_start(lines) :])


@lru_cache(maxsize=64)
def _lines(path: str, _stamp: tuple[int, int]) -> list[str]:
    try:
        return disk.read_bytes(path, MAX_BYTES).decode("utf-8-sig", "replace").split("\n")
    except OSError:
        return []
