"""Finds the parts of a skill that say what not to do, so that no failure is blamed on them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from functools import lru_cache

CODE_SPAN = re.compile(r"`([^`]{1,500})`")

_WARNING = re.compile(
    r"\b(?:never|not|don't|avoid|instead of|no longer|wrong|nunca|não|evite)\b|❌", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"(?<=[.;:,!|]) ")
# This matches the last words before a bad example. It must not match "Do not skip this:" or
# "if it is not there:".
_LEAD_IN = re.compile(
    r"(?:(?:^|[.;,!] )\W*(?:(?:never|don't|do not|nunca|não)"
    r"(?: ever)?(?: (?:do|run|use|write|call|try|type|faça|use|rode|execute)\b[^.;,:]{0,60})?"
    r"|(?:avoid|evite|instead of|not like)\b[^.;,:]{0,60}|what not to do|don'ts"
    r"|(?:wrong|bad|incorrect|forbidden|anti-?patterns?|errado)"
    r"(?: (?:example|way|command|usage|pattern|action|operation|practice))?s?"
    r"(?: [-—(][^:]{0,80})?)|^\W*❌[^:✅]{0,80})\W*$",
    re.IGNORECASE,
)
_CELL_END = re.compile(r"(?<!\\)\|")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.) | {4}|\t")


def strip_warnings(line: str) -> str:
    """Return a line without the parts that it warns against.

    A line that says "never run `x`" is not where a call of `x` came from.
    """
    if not _WARNING.search(line):
        return line
    # Spaces in code spans are hidden, so that no clause ends inside a span.
    protected = CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), line)
    advice = []
    is_bad_example = False
    for clause in _CLAUSE_END.split(protected):
        prose = CODE_SPAN.sub(lambda span: "_" * len(span[0]), clause)
        if not is_bad_example:
            warning = _WARNING.search(prose)
            advice.append(clause[: warning.start()] if warning else clause)
        is_bad_example = clause.endswith(":") and "_" not in prose and _is_bad_lead_in(clause)
    return " ".join(advice).replace("\0", " ")


def is_a_bad_example(lines: Sequence[str], index: int, block_start: int | None) -> bool:
    """Tell whether the line at `index` is shown as an example of what not to do.

    The words that lead up to its code block or list decide. In a block, so does its comment.
    `block_start` is the index of the block's first line, or None outside a block.
    """
    if block_start is None:
        return _is_in_bad_list(lines, index)
    return _has_bad_comment(lines, index, block_start) or _is_bad_block(lines, block_start)


def without_bad_columns(lines: Sequence[str], index: int) -> str:
    """Return the line at `index`, without any table cells under a heading such as "Don't"."""
    line = lines[index]
    if not _is_table_row(line):
        return line
    above = reversed(lines[max(0, index - 100) : index])
    rows_above = list(itertools.takewhile(_is_table_row, above))
    if not rows_above:
        return line
    headings = _CELL_END.split(rows_above[-1])
    bad_columns = {column for column, heading in enumerate(headings) if _is_bad_lead_in(heading)}
    cells = _CELL_END.split(line)
    return "|".join(cell for column, cell in enumerate(cells) if column not in bad_columns)


def _has_bad_comment(lines: Sequence[str], index: int, block_start: int) -> bool:
    """Tell whether a comment on a line of code, or heading its paragraph, calls the line bad."""
    for number in reversed(range(max(block_start, index - 20), index + 1)):
        line = lines[number]
        is_comment = line.startswith("#")
        if (number == index or is_comment) and _is_bad_lead_in(line.partition("# ")[2]):
            return True
        if is_comment or not line.strip():
            break
    return False


def _is_bad_block(lines: Sequence[str], block_start: int) -> bool:
    """Tell whether the text just above a code block introduces the block as a bad example."""
    fence = block_start - 1
    for line in reversed(lines[max(0, fence - 20) : fence]):
        if line.strip():
            return "`" not in line and _is_bad_lead_in(line)
    return False


def _is_in_bad_list(lines: Sequence[str], index: int) -> bool:
    """Tell whether a line is an item of a list that is introduced as bad examples."""
    if not _ITEM.match(lines[index]):
        return False
    for line in reversed(lines[max(0, index - 20) : index]):
        if not line.strip():
            continue
        is_item = _ITEM.match(line) is not None
        if is_item and not line.rstrip("*_").endswith(":"):
            continue
        is_parent = not is_item or _measure_indent(line) < _measure_indent(lines[index])
        return is_parent and "`" not in line and _is_bad_lead_in(line)
    return False


@lru_cache(maxsize=4096)  # each step of a block or a list asks about the same lead-in
def _is_bad_lead_in(text: str) -> bool:
    """Tell whether a text ends in words that introduce a bad example, such as "Never run:"."""
    return _LEAD_IN.search(re.sub(r"^\s*\d+\. ", "", text[-200:])) is not None


def _is_table_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
