"""What commands print: results to stdout, and everything else to stderr."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Sequence

from retrofit_watch.text.masking import safe_line


def say(message: str) -> None:
    print(f"retrofit-watch: {safe_line(message, 2000)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The last column takes what room it needs."""
    table = [headings, *([safe_line(str(cell), 400) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def with_progress(steps: Iterable[tuple[int, int]]) -> None:
    """Take the steps, counting them where a person can see it."""
    is_watched = sys.stderr.isatty()
    for read, total in steps:
        if is_watched:
            print(f"reading {read}/{total}", end="\r", file=sys.stderr, flush=True)
    if is_watched:
        print(" " * 30, end="\r", file=sys.stderr)
