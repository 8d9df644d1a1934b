"""A value is a secret if the heading of its column says so: in a CSV, a table or SQL's `INSERT`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text.secrets import by_look, names, values
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import Span

MAX_HEADINGS = 2000  # characters

_QUOTED = r"""(?:"[^"\n]{0,400}"|'[^'\n]{0,400}')"""
_CELLS = [
    *(re.compile(rf"(?:^|(?<=[{e}])) *({_QUOTED}|[^{e}]*)") for e in ("|│", "\t", ",", ";")),
    re.compile(r"(\S+(?: \S+)*)"),  # lined up by spaces
]
_HEADING = re.compile(r"(?:\d+→)?[\w ./()#-]{0,40}")
_RULE = re.compile(r"[\s|│+=:─┼├┤-]*")
_INSERT = re.compile(r"\(([^()]{1,2000})\)\s{0,20}(?:values\s{0,20}(?=\()|from stdin;\n)")
_NEXT_ROW = re.compile(rf"[\s,]{{0,40}}\(((?:{_QUOTED}|\([^()]{{0,99}}\)|[^()'\"]){{1,2000}})\)")
_LINE = re.compile(r"([^\n]+)\n?")


def find(text: str, lower: str) -> Iterator[Span]:
    if not any(map(lower.__contains__, names.MAIN_STEMS)):
        return
    for insert in _INSERT.finditer(lower) if "values" in lower or "stdin" in lower else ():
        columns = _columns(insert[1].replace("\n", " "), _CELLS[2])
        rows, cell = (_LINE, _CELLS[1]) if "stdin" in insert[0] else (_NEXT_ROW, _CELLS[2])
        at = insert.end()
        while columns and (row := rows.match(text, at)):
            yield from _secrets_in(row[1].replace("\n", " "), row.start(1), cell, columns) or ()
            at = row.end()
    yield from _in_tables(text, lower)


def _in_tables(text: str, lower: str) -> Iterator[Span]:
    cell, columns = _CELLS[0], list[NameHint]()
    for line in _LINE.finditer(text):
        if columns and _RULE.fullmatch(line[1]):
            continue
        found = _secrets_in(line[1], line.start(), cell, columns) if columns else None
        if found is not None:
            yield from found
            continue
        columns, words = [], lower[line.start() : line.end()]
        if len(words) < MAX_HEADINGS and any(map(words.__contains__, names.MAIN_STEMS)):
            fitting = ((each, _columns(line[1], each)) for each in _CELLS)
            cell, columns = next((each for each in fitting if each[1]), (cell, []))


def _columns(line: str, cell: re.Pattern[str]) -> list[NameHint]:
    """Read a line as headings. It is empty unless all are names, and one of them a secret's."""
    headings = [each.strip(" \"'`*") for each in cell.findall(line)]
    if len(headings) < 2 or not all(map(_HEADING.fullmatch, headings)):
        return []
    is_code = line.rstrip().endswith((",", ";", "(")) or line.count("(") != line.count(")")
    said = [
        names.says(e.replace(" ", "_")) if e.count(" ") < 3 else NameHint.NOTHING for e in headings
    ]
    return said if set(said) != {NameHint.NOTHING} and not is_code else []


def _secrets_in(
    row: str, offset: int, cell: re.Pattern[str], columns: list[NameHint]
) -> list[Span] | None:
    """Find them in one row. None if it is no row of this table."""
    cells = list(cell.finditer(row))
    if len(cells) != len(columns):
        return None
    found = []
    for each, says in zip(cells, columns):
        value = each[1].strip(" \"'`")
        if says is not NameHint.NOTHING and _is_a_secret(value, says):
            start = offset + each.start(1) + each[1].index(value)
            found.append((start, start + len(value)))
    return found


def _is_a_secret(value: str, says: NameHint) -> bool:
    if values.is_a_stand_in(value) or names.is_one(value):
        return False
    if says is NameHint.MAYBE:
        return by_look.could_be_a_key(value) and len(value) >= 16
    is_one_word = says is NameHint.PASSWORD and " " not in value and len(value) > 3
    return is_one_word or not values.is_plain(value)
