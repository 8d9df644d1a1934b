"""Finds secrets by the heading of their column, in a CSV, a table or SQL's `INSERT`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.text.secrets import by_look, names, values
from retrofit_watch.text.secrets.names import NameHint
from retrofit_watch.text.secrets.values import Span

MAX_HEADINGS = 2000  # the characters in a line of headings

_QUOTED = r"""(?:"[^"\n]{0,400}"|'[^'\n]{0,400}')"""
# Each of these matches one cell of a row, for one way of separating cells.
_BAR_CELL, _TAB_CELL, _COMMA_CELL, _SEMICOLON_CELL = (
    re.compile(rf"(?:^|(?<=[{separators}])) *({_QUOTED}|[^{separators}]*)")
    for separators in ("|│", "\t", ",", ";")
)
_SPACE_ALIGNED_CELL = re.compile(r"(\S+(?: \S+)*)")
_CELLS = (_BAR_CELL, _TAB_CELL, _COMMA_CELL, _SEMICOLON_CELL, _SPACE_ALIGNED_CELL)
_HEADING = re.compile(r"(?:\d+→)?[\w ./()#-]{0,40}")
# Matches a line that is drawn between the rows of a table.
_RULE = re.compile(r"[\s|│+=:─┼├┤-]*")
# Matches the column list of an `INSERT … VALUES` or a `COPY … FROM stdin`.
_INSERT = re.compile(r"\(([^()]{1,2000})\)\s{0,20}(?:values\s{0,20}(?=\()|from stdin;\n)")
# Matches the next bracketed row after `VALUES`.
_NEXT_ROW = re.compile(rf"[\s,]{{0,40}}\(((?:{_QUOTED}|\([^()]{{0,99}}\)|[^()'\"]){{1,2000}})\)")
_LINE = re.compile(r"([^\n]+)\n?")


def find(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the values in columns whose heading names a secret."""
    if not _has_secret_stem(lower):
        return
    if "values" in lower or "stdin" in lower:
        yield from _find_in_sql(text, lower)
    yield from _find_in_tables(text, lower)


def _has_secret_stem(lower: str) -> bool:
    """Tell whether lower-case text has part of a secret's name, such as "pass" or "key"."""
    return any(map(lower.__contains__, names.MAIN_STEMS))


def _find_in_sql(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the secrets in the rows of `INSERT` and `COPY` statements."""
    for insert in _INSERT.finditer(lower):
        columns = _read_headings(insert[1].replace("\n", " "), _COMMA_CELL)
        if not columns:
            continue
        if "stdin" in insert[0]:
            row_pattern, cell_pattern = _LINE, _TAB_CELL
        else:
            row_pattern, cell_pattern = _NEXT_ROW, _COMMA_CELL
        position = insert.end()
        while row := row_pattern.match(text, position):
            spans = _find_in_row(row[1].replace("\n", " "), row.start(1), cell_pattern, columns)
            if spans:
                yield from spans
            position = row.end()


def _find_in_tables(text: str, lower: str) -> Iterator[Span]:
    """Yield the spans of the secrets in tables that start with a line of headings."""
    cell_pattern = _BAR_CELL
    columns: list[NameHint] = []  # empty while outside a table
    for line in _LINE.finditer(text):
        if columns:
            if _RULE.fullmatch(line[1]):
                continue
            spans = _find_in_row(line[1], line.start(), cell_pattern, columns)
            if spans is not None:
                yield from spans
                continue
            columns = []
        lower_line = lower[line.start() : line.end()]
        if len(lower_line) < MAX_HEADINGS and _has_secret_stem(lower_line):
            for cell_pattern in _CELLS:
                columns = _read_headings(line[1], cell_pattern)
                if columns:
                    break


def _read_headings(line: str, cell_pattern: re.Pattern[str]) -> list[NameHint]:
    """Return what each heading in a line says of its column.

    Return an empty list unless every cell is a name, and at least one may name a secret.
    """
    headings = [cell.strip(" \"'`*") for cell in cell_pattern.findall(line)]
    if len(headings) < 2 or not all(map(_HEADING.fullmatch, headings)):
        return []
    is_code = line.rstrip().endswith((",", ";", "(")) or line.count("(") != line.count(")")
    if is_code:
        return []
    hints = []
    for heading in headings:
        if heading.count(" ") < 3:
            hints.append(names.classify_name(heading.replace(" ", "_")))
        else:
            hints.append(NameHint.NOTHING)
    if all(hint is NameHint.NOTHING for hint in hints):
        return []
    return hints


def _find_in_row(
    row: str, offset: int, cell_pattern: re.Pattern[str], columns: list[NameHint]
) -> list[Span] | None:
    """Return the spans of a row's secrets, or None if the row has the wrong number of cells.

    `offset` is where the row starts in the whole text.
    """
    cells = list(cell_pattern.finditer(row))
    if len(cells) != len(columns):
        return None
    spans = []
    for cell, hint in zip(cells, columns):
        value = cell[1].strip(" \"'`")
        if hint is not NameHint.NOTHING and _is_secret(value, hint):
            start = offset + cell.start(1) + cell[1].index(value)
            spans.append((start, start + len(value)))
    return spans


def _is_secret(value: str, hint: NameHint) -> bool:
    """Tell whether a cell's value is a secret, given what its column's heading suggests."""
    if values.is_a_stand_in(value) or names.is_secret_name(value):
        return False
    if hint is NameHint.MAYBE:
        return by_look.could_be_a_key(value) and len(value) >= 16
    is_one_word_password = hint is NameHint.PASSWORD and " " not in value and len(value) > 3
    return is_one_word_password or not values.is_plain(value)
