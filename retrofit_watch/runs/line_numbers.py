"""Where a blamed line is in today's file."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import lru_cache

from retrofit_watch.runs.card import MAX_BLAMED_CHARS, Card
from retrofit_watch.skills import files, loaded_text, templates, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import clean, clip


def as_of_today(card: Card, source: Source | None = None) -> Card:
    """Add the blamed line's number: in this source, or else in the file that the session loaded."""
    blame = card.blame
    if blame is None:
        return card
    path = files.resolve_in_source(source, blame.file) if source else blame.path
    if not (path and os.path.isabs(path)):
        return replace(card, blame=replace(blame, line=None))
    line = line_in(card, "\n".join(files.read_lines(path)))
    return replace(card, blame=replace(blame, path=path, line=line))


def line_in(card: Card, text: str) -> int | None:
    """Find the blamed line in this text of its file; the nearest, if it is there more than once."""
    assert card.blame
    frontmatter, numbers = _lines_like(text, card.blame.text)
    expected = card.blame.index + 1
    if card.blame.file == card.skill.entry:  # which is loaded without its frontmatter
        expected += frontmatter
    return min(numbers, key=lambda n: abs(n - expected), default=None)


@lru_cache(maxsize=256)
def _lines_like(text: str, blamed: str) -> tuple[int, list[int]]:
    """After the number of lines that the frontmatter takes."""
    # Only LF ends a line of a file, though cleaning breaks one at a lone CR or U+2028 too.
    cleaned = [clean(each.rstrip()) for each in text.split("\n")]
    places = (n for n, each in enumerate(cleaned, 1) for _ in each.split("\n"))
    lines = loaded_text.mask_skill_text("\n".join(cleaned)).split("\n")
    numbers = [n for n, each in zip(places, lines) if _is_source_of(each.strip(), blamed)]
    return files.body_start(lines), numbers


def _is_source_of(line: str, text: str) -> bool:
    if clip(line, MAX_BLAMED_CHARS) == text:
        return True
    template = versions.UNFILLED.sub(templates.HOLE, line) if "$" in line else ""
    return len(template.replace(templates.HOLE, "")) >= 8 and templates.matches_template(
        template, text
    )
