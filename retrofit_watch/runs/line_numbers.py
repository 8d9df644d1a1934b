"""Where a blamed line is in today's file."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import lru_cache

from retrofit_watch.runs.card import MAX_BLAMED_CHARS, Blame, Card
from retrofit_watch.skills import files, loaded, templates, versions
from retrofit_watch.text.masking import clean, clip


def as_of_today(card: Card, folder: str = "") -> Card:
    return replace(card, blame=located(card.blame, folder)) if card.blame else card


def located(blame: Blame, folder: str = "") -> Blame:
    """With the line's number; the nearest, if the file has that line more than once.

    The file is the one in this folder, or else the one that the session loaded.
    """
    path = files.inside(folder, blame.file) if folder else blame.path
    if not (path and os.path.isabs(path)):
        return replace(blame, line=None)
    return replace(blame, path=path, line=line_in(blame, "\n".join(files.lines_of(path))))


def line_in(blame: Blame, text: str) -> int | None:
    """In that text of its file."""
    frontmatter, numbers = _lines_like(text, blame.text)
    expected = frontmatter * (blame.file == files.MAIN) + blame.index + 1
    return min(numbers, key=lambda n: abs(n - expected), default=None)


@lru_cache(maxsize=256)
def _lines_like(text: str, blamed: str) -> tuple[int, list[int]]:
    """After the number of lines that the frontmatter takes."""
    # Only LF ends a line of a file, though cleaning breaks one at a lone CR or U+2028 too.
    cleaned = [clean(each.rstrip()) for each in text.split("\n")]
    places = (n for n, each in enumerate(cleaned, 1) for _ in each.split("\n"))
    lines = loaded.masked("\n".join(cleaned)).split("\n")
    numbers = [n for n, each in zip(places, lines) if _is_source_of(each.strip(), blamed)]
    return files.body_start(lines), numbers


def _is_source_of(line: str, text: str) -> bool:
    if clip(line, MAX_BLAMED_CHARS) == text:
        return True
    template = versions.UNFILLED.sub(templates.HOLE, line) if "$" in line else ""
    return len(template.replace(templates.HOLE, "")) >= 8 and templates.fills(template, text)
