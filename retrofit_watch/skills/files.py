"""Reads a source's files as they are today."""

from __future__ import annotations

import itertools
import os
import re
from functools import lru_cache

from retrofit_watch.skills import instructions, plugins
from retrofit_watch.skills.source import AGENT, INSTRUCTIONS, PROSE, SKILL, Source
from retrofit_watch.system import disk, paths

MAX_BYTES = 1 << 20
MAX_FILES = 200

# As in YAML, the value is either in quotes or runs up to a comment.
_NAME = re.compile(r"""name *:\s*(?:"([^"]*)"|'([^']*)'|([^\s#]\S*(?:[ \t]+[^\s#]\S*)*))""")


def source_exists(source: Source) -> bool:
    """Tell whether a source's entry file exists or, for instructions, their checkout."""
    if source.kind == INSTRUCTIONS:
        return os.path.exists(os.path.join(source.path, ".git"))
    return os.path.isfile(source.entry_path)


def entry_name(source: Source) -> str:
    """Return the name of a source's entry file today. A repo may have `AGENTS.md` in its place."""
    return instructions.root_file(source.path) if source.kind == INSTRUCTIONS else source.entry


def entry_file(source: Source) -> str:
    """Return the path of a source's entry file today."""
    return source.path_of(entry_name(source))


def own_path(source: Source) -> str:
    """Return the file or folder in which a change is a change of the source.

    For instructions that is their root file, since the rest of the repo changes every day.
    """
    return entry_file(source) if source.kind == INSTRUCTIONS else source.path


def read_declared_name(path: str) -> str:
    """Return the name in a file's frontmatter, or else the file's name without `.md`."""
    lines = read_lines(path)
    name = ""
    for line in lines[: body_start(lines)]:
        if match := _NAME.match(line):
            name = match[1] or match[2] or match[3]
            break
    return name or paths.base_name(path).removesuffix(".md")


def name_in_client(source: Source) -> str:
    """Return the name that the client knows a source by. Only an agent's is read from its file."""
    return read_declared_name(source.path) if source.kind == AGENT else source.name


def resolve_in_source(source: Source, name: str) -> str | None:
    """Return the real path of a source's file, or None if the name or a link leads outside."""
    if source.is_one_file:
        return paths.resolve_links(source.path)
    return resolve_in_folder(source.root, name)


def resolve_in_folder(folder: str, name: str) -> str | None:
    """Return the real path of a file in a folder, or None if the name or a link leads outside."""
    real = paths.resolve_links(os.path.join(folder, name))
    return real if real and plugins.parts_below(real, folder) else None


def list_tree(folder: str) -> list[str]:
    """List the paths of a folder and all that it holds, skipping hidden folders and packages."""
    all_paths = []
    for parent, folders, names in itertools.islice(os.walk(folder), MAX_FILES):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        all_paths.append(parent)
        all_paths += [os.path.join(parent, name) for name in sorted(names)[:MAX_FILES]]
    return all_paths


def list_prose_files(source: Source) -> list[str]:
    """List the names of a source's files that can hold steps, the entry file first."""
    return [name for name in list_file_names(source) if name.lower().endswith(PROSE)][:MAX_FILES]


def list_file_names(source: Source) -> list[str]:
    """List the relative names of a source's files and folders, the entry file first."""
    if source.kind == INSTRUCTIONS:
        return instructions.list_files(source.path)
    if source.kind != SKILL:
        return [source.entry]
    root = source.root
    names = (os.path.relpath(path, root).replace(os.sep, "/") for path in list_tree(root))
    return sorted(names, key=lambda name: name != source.entry)


def read_lines(path: str) -> list[str]:
    """Return a file's lines, or an empty list if the file cannot be read."""
    return _read_lines_cached(path, disk.stamp(path))


def body_start(lines: list[str]) -> int:
    """Return the index of the first line after the frontmatter, or 0 if there is no frontmatter."""
    if not lines or lines[0].strip() != "---":
        return 0
    for index in range(1, len(lines)):
        if lines[index].strip() == "---":
            return index + 1
    return 0


def read_body(path: str) -> str:
    """Read a file's text without its frontmatter."""
    return strip_frontmatter(read_lines(path))


def strip_frontmatter(lines: list[str]) -> str:
    """Join a file's lines into its text, leaving out the frontmatter."""
    return "\n".join(lines[body_start(lines) :])


@lru_cache(maxsize=64)
def _read_lines_cached(path: str, _stamp: tuple[int, int]) -> list[str]:
    """Read a file's lines. `_stamp` only makes the cache miss once the file has changed."""
    try:
        return disk.read_bytes(path, MAX_BYTES).decode("utf-8-sig", "replace").split("\n")
    except OSError:
        return []
