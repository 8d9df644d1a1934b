"""Parses a kit's `TODO.md`, to place a new item and to tell whether a filed one is still open."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

_CHECKBOX = re.compile(r"\s*(?:[-*+]|\d+[.)]) +\[(.)\](?!\()")
_HEADING = re.compile(r"(#{1,6}) +\W*(.*)")
_CLOSED_SECTION = re.compile(
    r"closed|done|completed|finished|resolved|decided|archive|won.?t ?(?:fix|do)|rejected"
    r"|fechad|feit[oa]|conclu[ií]d|resolvid|decidid|arquivad|descartad",
    re.IGNORECASE,
)
_UNDERLINE = re.compile(r"(?:=+|--+)\s*")
_STARTS_A_BLOCK = re.compile(r"(?:[-*+]|\d+[.)]|#+) |[<>]|```|~~~|[-*_]{3}")
_TICKS = ("x", "X")  # other signs, such as `~`, stand for work under way


@dataclass
class TodoBlock:
    """An item, a heading or a line of prose, with the lines that continue it."""

    start: int  # the index of its first line
    end: int  # the index after its last line
    indent: int
    box: str  # the character in its checkbox, or "" if it has no checkbox
    is_in_closed_section: bool

    @property
    def is_closed(self) -> bool:
        """Whether the block is ticked, or lies under a heading such as "Done"."""
        return self.is_in_closed_section or self.box in _TICKS


def is_item(line: str) -> bool:
    """Tell whether a line starts a list item that has a checkbox."""
    return _CHECKBOX.match(line) is not None


def is_open(text: str, mark: str) -> bool:
    """Tell whether `text` has `mark` in an item that is neither ticked nor in a closed section."""
    if mark not in text:
        return False
    lines = text.split("\n")
    for block in _split_into_blocks(lines):
        for line in lines[block.start : block.end]:
            if mark in line and not block.is_closed and _read_checkbox(line) not in _TICKS:
                return True
    return False


def plan_insertion(text: str, item: str) -> tuple[int, str]:
    """Work out how to add an item after the last open one.

    Return the offset in `text`, and the item with the indent and blank lines that it needs there.
    """
    lines = text.split("\n")
    blocks = list(_split_into_blocks(lines))
    open_items = [block for block in blocks if block.box and not block.is_closed]
    if open_items:
        last = open_items[-1]
        index = last.end
        needs_blank_line = last.start > 0 and not lines[last.start - 1].strip()
        margin = lines[last.start][: last.indent]
    else:
        index = _find_end_of_open_part(blocks, lines)
        needs_blank_line = index > 0
        margin = ""
    offset = min(len(text), sum(len(line) + 1 for line in lines[:index]))

    inserted = ""
    if offset > 0 and text[offset - 1] != "\n":
        inserted += "\n"
    if needs_blank_line:
        inserted += "\n"
    inserted += "".join(f"{margin}{line}\n" for line in item.strip("\n").split("\n"))
    if index < len(lines) and lines[index].startswith("#"):
        inserted += "\n"
    return offset, inserted


def move_additions_out_of_items(before: str, after: str) -> str:
    """Return `after`, with lines that it added in the middle of an item moved to the item's end."""
    old = before.split("\n")
    new = after.split("\n")
    first_change = len(old)
    for index, (old_line, new_line) in enumerate(zip(old, new)):
        if old_line != new_line:
            first_change = index
            break
    added = new[first_change : first_change + len(new) - len(old)]
    if old[:first_change] + added + old[first_change:] != new:
        return after
    for block in _split_into_blocks(old):
        if block.box and block.start < first_change < block.end:
            return "\n".join(old[: block.end] + added + old[block.end :])
    return after


def added_lines(before: str, after: str) -> list[str] | None:
    """List the lines that `after` has gained, or return None if it also changed or lost any."""
    old = [line.rstrip("\r") for line in before.rstrip().split("\n")] if before.strip() else []
    added = []
    position = 0
    for line in after.split("\n"):
        line = line.rstrip("\r")
        is_last = position == len(old) - 1
        if position < len(old) and old[position] == (line.rstrip() if is_last else line):
            position += 1
        elif line.strip():
            added.append(line)
    return added if position == len(old) else None


def _find_end_of_open_part(blocks: list[TodoBlock], lines: list[str]) -> int:
    """Return the index after the section that precedes the first closed section.

    If no section does, return the index after the last block outside the closed sections.
    """
    open_part = list(takewhile(lambda block: not block.is_in_closed_section, blocks))
    if not any(lines[block.start].startswith("##") for block in open_part):
        open_part = [block for block in blocks if not block.is_in_closed_section]
    return open_part[-1].end if open_part else 0


def _read_checkbox(line: str) -> str:
    """Return the character in a line's checkbox, or "" if the line has no checkbox."""
    match = _CHECKBOX.match(line)
    return match[1] if match else ""


def _is_continuation(block: TodoBlock, line: str, index: int) -> bool:
    """Tell whether a line that is not blank, at `index`, belongs to the block before it."""
    if line[0] in " \t":
        # A whole list can be indented, so an item belongs to the block only if it is deeper.
        return not is_item(line) or (bool(block.box) and _measure_indent(line) > block.indent)
    return bool(block.box) and index == block.end and not _STARTS_A_BLOCK.match(line)


def _normalize_heading(line: str, next_line: str) -> str:
    """Rewrite an underlined heading with `#` signs. Return any other line unchanged."""
    if _UNDERLINE.fullmatch(next_line) and not _STARTS_A_BLOCK.match(line):
        hashes = "#" if "=" in next_line else "##"
        return f"{hashes} {line}"
    return line


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _split_into_blocks(lines: list[str]) -> Iterator[TodoBlock]:
    """Split the lines of a `TODO.md` into blocks.

    Fenced or commented-out text is only an example of the format, so it yields no items.
    """
    block = None
    closer = ""  # the text that ends the fence or the comment that is open
    closed_depth = 0  # the level of the heading of the current closed section, or 0 outside one
    for index, line in enumerate(lines):
        line = line.removeprefix("\ufeff")
        if not line.strip():
            continue
        if block and (closer or _is_continuation(block, line, index)):
            block.end = index + 1
            if closer in line:
                closer = ""
            continue
        if block:
            yield block
        next_line = lines[index + 1] if index + 1 < len(lines) else ""
        if heading := _HEADING.match(_normalize_heading(line, next_line)):
            depth = len(heading[1])
            if depth <= closed_depth or not closed_depth:
                closed_depth = depth if _CLOSED_SECTION.match(heading[2]) else 0
        elif line.startswith(("```", "~~~")):
            closer = line[:3]
        elif line.startswith("<!--") and "-->" not in line:
            closer = "-->"
        indent = _measure_indent(line)
        block = TodoBlock(index, index + 1, indent, _read_checkbox(line), closed_depth > 0)
    if block:
        yield block
