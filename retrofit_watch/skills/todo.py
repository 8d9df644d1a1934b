"""A kit's `TODO.md`: where its open items end, and whether one of ours is still open."""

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
    """An item, a heading or a line of prose, with the lines that go on with it."""

    start: int
    end: int
    indent: int
    box: str  # what is between its brackets; empty if it has none
    is_in_closed_section: bool

    @property
    def is_closed(self) -> bool:
        return self.is_in_closed_section or self.box in _TICKS


def is_item(line: str) -> bool:
    return _CHECKBOX.match(line) is not None


def is_open(text: str, mark: str) -> bool:
    """Tell whether the text has this mark in an item that is neither ticked nor put away."""
    if mark not in text:
        return False
    lines = text.split("\n")
    for block in _blocks(lines):
        for line in lines[block.start : block.end]:
            if mark in line and not block.is_closed and _box_of(line) not in _TICKS:
                return True
    return False


def insertion(text: str, item: str) -> tuple[int, str]:
    """Place a new item after the last open one. Return its offset, and it with its spacing."""
    lines = text.split("\n")
    blocks = list(_blocks(lines))
    open_items = [each for each in blocks if each.box and not each.is_closed]
    if open_items:
        last = open_items[-1]
        after, is_spaced = last.end, last.start > 0 and not lines[last.start - 1].strip()
    else:
        after = _end_of_open_part(blocks, lines)
        is_spaced = after > 0
    offset = min(len(text), sum(len(line) + 1 for line in lines[:after]))
    unended = "\n" if text[:offset] and not text[:offset].endswith("\n") else ""
    gap_above = "\n" if is_spaced else ""
    gap_below = "\n" if "".join(lines[after : after + 1]).startswith("#") else ""
    margin = lines[open_items[-1].start][: open_items[-1].indent] if open_items else ""
    indented = "".join(f"{margin}{line}\n" for line in item.strip("\n").split("\n"))
    return offset, unended + gap_above + indented + gap_below


def without_splitting(before: str, after: str) -> str:
    """Move lines that were added in the middle of an item to that item's end."""
    old, new = before.split("\n"), after.split("\n")
    at = next((n for n, (a, b) in enumerate(zip(old, new)) if a != b), len(old))
    added = new[at : at + len(new) - len(old)]
    if old[:at] + added + old[at:] != new:
        return after
    end = next((each.end for each in _blocks(old) if each.box and each.start < at < each.end), at)
    return "\n".join(old[:end] + added + old[end:])


def added_lines(before: str, after: str) -> list[str] | None:
    """List the lines that `after` has gained. None if it has also changed or lost one."""
    kept = [line.rstrip("\r") for line in before.rstrip().split("\n")] if before.strip() else []
    added, position = [], 0
    for line in (each.rstrip("\r") for each in after.split("\n")):
        is_last = position == len(kept) - 1
        if position < len(kept) and kept[position] == (line.rstrip() if is_last else line):
            position += 1
        elif line.strip():
            added.append(line)
    return added if position == len(kept) else None


def _end_of_open_part(blocks: list[TodoBlock], lines: list[str]) -> int:
    """Find the end of the section before the closed one, or else of all that is not closed."""
    before = list(takewhile(lambda each: not each.is_in_closed_section, blocks))
    has_a_section = any(lines[each.start].startswith("##") for each in before)
    not_closed = before if has_a_section else [e for e in blocks if not e.is_in_closed_section]
    return not_closed[-1].end if not_closed else 0


def _box_of(line: str) -> str:
    found = _CHECKBOX.match(line)
    return found[1] if found else ""


def _continues(block: TodoBlock, line: str, number: int) -> bool:
    if line[0] in " \t":  # though a whole list can be indented
        return not is_item(line) or (bool(block.box) and _indent(line) > block.indent)
    return bool(block.box) and number == block.end and not _STARTS_A_BLOCK.match(line)


def _with_hashes(line: str, next_line: str) -> str:
    """Write a heading that is underlined in the usual way."""
    if _UNDERLINE.fullmatch(next_line) and not _STARTS_A_BLOCK.match(line):
        return f"{'#' if '=' in next_line else '##'} {line}"
    return line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _blocks(lines: list[str]) -> Iterator[TodoBlock]:
    """Split the lines. What is fenced or commented out is only an example of the format."""
    block, closer, closed_depth = None, "", 0
    for number, line in enumerate(each.removeprefix("\ufeff") for each in lines):
        if not line.strip():
            continue
        if block and (closer or _continues(block, line, number)):
            block.end = number + 1
            closer = "" if closer in line else closer
            continue
        if block:
            yield block
        if heading := _HEADING.match(_with_hashes(line, "".join(lines[number + 1 : number + 2]))):
            depth = len(heading[1])
            if depth <= closed_depth or not closed_depth:
                closed_depth = depth if _CLOSED_SECTION.match(heading[2]) else 0
        elif line.startswith(("```", "~~~")):
            closer = line[:3]
        elif line.startswith("<!--") and "-->" not in line:
            closer = "-->"
        block = TodoBlock(number, number + 1, _indent(line), _box_of(line), closed_depth > 0)
    if block:
        yield block
