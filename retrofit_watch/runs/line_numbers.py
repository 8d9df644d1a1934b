"""Finds where a card's blamed line is in today's file."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import lru_cache

from retrofit_watch.runs.card import MAX_BLAMED_CHARS, Card
from retrofit_watch.skills import files, loaded_text, templates, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import clean, clip


def with_current_line(card: Card, source: Source | None = None) -> Card:
    """Return the card with the number that its blamed line has in today's file.

    The file is looked for in `source` or, with no source, where the session loaded it.
    """
    blame = card.blame
    if blame is None:
        return card
    path = files.resolve_in_source(source, blame.file) if source else blame.path
    if not (path and os.path.isabs(path)):
        return replace(card, blame=replace(blame, line=None))
    line = find_blamed_line(card, "\n".join(files.read_lines(path)))
    return replace(card, blame=replace(blame, path=path, line=line))


def find_blamed_line(card: Card, text: str) -> int | None:
    """Find the number of a card's blamed line in this text of its file.

    If the line is there more than once, choose the one nearest to where it was.
    """
    assert card.blame
    frontmatter_lines, numbers = _find_matching_lines(text, card.blame.text)
    expected = card.blame.index + 1
    if card.blame.file == card.skill.entry:  # the entry file is loaded without its frontmatter
        expected += frontmatter_lines
    return min(numbers, key=lambda number: abs(number - expected), default=None)


@lru_cache(maxsize=256)
def _find_matching_lines(text: str, blamed: str) -> tuple[int, list[int]]:
    """Return how many lines the frontmatter takes, and the numbers of the lines like `blamed`."""
    # Only LF ends a line of a file, though cleaning breaks one at a lone CR or U+2028 too.
    cleaned = [clean(line.rstrip()) for line in text.split("\n")]
    numbers_in_file = []
    for number, line in enumerate(cleaned, 1):
        numbers_in_file += [number] * (line.count("\n") + 1)
    lines = loaded_text.mask_skill_text("\n".join(cleaned)).split("\n")
    numbers = [
        number
        for number, line in zip(numbers_in_file, lines)
        if _could_load_as(line.strip(), blamed)
    ]
    return files.body_start(lines), numbers


def _could_load_as(line: str, loaded: str) -> bool:
    """Tell whether a file's line gives the loaded text, as it is or with placeholders filled."""
    if clip(line, MAX_BLAMED_CHARS) == loaded:
        return True
    if "$" not in line:
        return False
    template = versions.UNFILLED.sub(templates.HOLE, line)
    fixed_text = template.replace(templates.HOLE, "")
    return len(fixed_text) >= 8 and templates.matches_template(template, loaded)
