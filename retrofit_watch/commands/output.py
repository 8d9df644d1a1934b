"""Prints the commands' output: results to stdout, and everything else to stderr."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Sequence

from retrofit_watch.text.masking import safe_line


def say(message: str) -> None:
    """Print a message to stderr as one line, with the program's name and with secrets masked."""
    print(f"retrofit-watch: {safe_line(message, 2000)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows under their headings with secrets masked, each column as wide as it needs."""
    table = [headings]
    for cells in rows:
        table.append([safe_line(str(cell), 400) for cell in cells])
    widths = [max(map(len, column)) for column in zip(*table)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())


def format_local_time(timestamp: float) -> str:
    """Format a Unix time as a local date and time, to the minute."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def run_with_progress(steps: Iterable[tuple[int, int]]) -> None:
    """Run the steps to their end, showing a count of them if stderr is a terminal."""
    is_terminal = sys.stderr.isatty()
    for read, total in steps:
        if is_terminal:
            print(f"reading {read}/{total}", end="\r", file=sys.stderr, flush=True)
    if is_terminal:
        print(" " * 30, end="\r", file=sys.stderr)
