"""The parts of a skill that say what not to do. A failure did not come from those."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

CODE_SPAN = re.compile(r"`([^`]{1,500})`")

_WARNING = re.compile(
    r"\b(?:never|not|don't|avoid|instead of|no longer|wrong|nunca|não|evite)\b|❌", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"(?<=[.;:,!|]) ")
# The last words before a bad example. "Do not skip this:" and "if it is not there:" are none.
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


def advice_in(line: str) -> str:
    """Only what the line recommends: "never run `x`" is not where `x` came from."""
    if not _WARNING.search(line):
        return line
    clauses, is_an_example = [], False
    for clause in _CLAUSE_END.split(CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), line)):
        prose = CODE_SPAN.sub(lambda span: "_" * len(span[0]), clause)
        warning = _WARNING.search(prose)
        if not is_an_example:
            clauses.append(clause[: warning.start()] if warning else clause)
        is_an_example = clause.endswith(":") and "_" not in prose and _introduces_one(clause)
    return " ".join(clauses).replace("\0", " ")


def is_a_bad_example(lines: Sequence[str], index: int, block_start: int | None) -> bool:
    """By the words that lead up to its block or list; in a block, by its own comment too."""
    if block_start is not None:
        above = lines[max(block_start, index - 20) : index + 1]
        for line in reversed(above):
            is_its_own = line is above[-1] or line.startswith("#")
            if is_its_own and _introduces_one(line.partition("# ")[2]):
                return True
            if not line.strip() or line.startswith("#"):
                break
        index = block_start - 1
    elif not _ITEM.match(lines[index]):
        return False
    for line in reversed(lines[max(0, index - 20) : index]):
        is_a_lead_in = line.rstrip("*_").endswith(":") or not _ITEM.match(line)
        if line.strip() and (is_a_lead_in or block_start is not None):
            is_its_parent = block_start is not None or not _ITEM.match(line)
            is_its_parent |= _indent(line) < _indent(lines[index])
            return is_its_parent and "`" not in line and _introduces_one(line)
    return False


def without_bad_columns(lines: Sequence[str], index: int) -> str:
    """A table's row, less its cells under a heading such as "Don't"."""
    above = reversed(lines[max(0, index - 100) : index])
    rows = list(itertools.takewhile(lambda line: line.lstrip().startswith("|"), above))
    if not (rows and lines[index].lstrip().startswith("|")):
        return lines[index]
    bad = {n for n, heading in enumerate(_CELL_END.split(rows[-1])) if _introduces_one(heading)}
    return "|".join(e for n, e in enumerate(_CELL_END.split(lines[index])) if n not in bad)


def _introduces_one(words: str) -> bool:
    return _LEAD_IN.search(re.sub(r"^\s*\d+\. ", "", words[-200:])) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
