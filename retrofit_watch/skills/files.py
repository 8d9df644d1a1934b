"""A source's files as they are today."""

from __future__ import annotations

import itertools
import os
import re
from functools import lru_cache

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import AGENT, SKILL, Source
from retrofit_watch.system import disk, paths

PROSE = (".md", ".txt", ".mdx", ".rst")
MAX_BYTES = 1 << 20
MAX_FILES = 200

# As YAML has it: in quotes, or up to a comment.
_NAME = re.compile(r"""name *:\s*(?:"([^"]*)"|'([^']*)'|([^\s#]\S*(?:[ \t]+[^\s#]\S*)*))""")


def is_there(source: Source) -> bool:
    return os.path.isfile(source.entry_path)


def name_of(path: str) -> str:
    """Read an agent's name from its frontmatter, or else take its file's."""
    lines = lines_of(path)
    named = filter(None, map(_NAME.match, lines[: body_start(lines)]))
    given = next((each[1] or each[2] or each[3] for each in named), "")
    return given or paths.base_name(path).removesuffix(".md")


def called(source: Source) -> str:
    """Give the name that the client knows it by. Only an agent's is in its file."""
    return name_of(source.path) if source.kind == AGENT else source.name


def inside(source: Source, name: str) -> str | None:
    """Return the real path of one of its files; None if the name, or a link, leads out of it."""
    if source.is_one_file:
        return paths.real(source.path)
    return below(source.root, name)


def below(folder: str, name: str) -> str | None:
    """Return the real path of a file in a folder; None if the name, or a link, leads out of it."""
    real = paths.real(os.path.join(folder, name))
    return real if real and plugins.parts_below(real, folder) else None


def all_in(folder: str) -> list[str]:
    """The paths of a skill's files and folders."""
    found = []
    for parent, folders, names in itertools.islice(os.walk(folder), MAX_FILES):
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "node_modules")
        found += [parent, *(os.path.join(parent, each) for each in sorted(names)[:MAX_FILES])]
    return found


def prose_in(source: Source) -> list[str]:
    """List the names of the files that can hold steps, the entry file first."""
    return [each for each in names_in(source) if each.lower().endswith(PROSE)][:MAX_FILES]


def names_in(source: Source) -> list[str]:
    """List the names of its files and folders, the entry file first."""
    if source.kind != SKILL:
        return [source.entry]
    root = source.root
    names = (os.path.relpath(each, root).replace(os.sep, "/") for each in all_in(root))
    return sorted(names, key=lambda name: name != source.entry)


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
