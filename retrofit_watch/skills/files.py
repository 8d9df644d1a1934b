"""A skill's files as they are today."""

from __future__ import annotations

from functools import lru_cache

from retrofit_watch.system import disk

MAIN = "SKILL.md"
MAX_BYTES = 1 << 20


def main_file(folder: str) -> str:
    return file_in(folder, MAIN)


def file_in(folder: str, name: str) -> str:
    """The folder may have been written on another system."""
    separator = "\\" if "\\" in folder and "/" not in folder else "/"
    return folder.rstrip(separator) + separator + name.replace("/", separator)


def lines_of(path: str) -> list[str]:
    """None of them, if the file cannot be read."""
    return _lines(path, disk.stamp(path))


def body_start(lines: list[str]) -> int:
    """How many lines the frontmatter takes."""
    if not lines or lines[0].strip() != "---":
        return 0
    return next((n for n, line in enumerate(lines[1:], 2) if line.strip() == "---"), 0)


def body_of(path: str) -> str:
    lines = lines_of(path)
    return "\n".join(lines[body_start(lines) :])


@lru_cache(maxsize=64)
def _lines(path: str, _stamp: tuple[int, int]) -> list[str]:
    try:
        return disk.read_bytes(path, MAX_BYTES).decode("utf-8-sig", "replace").split("\n")
    except OSError:
        return []
