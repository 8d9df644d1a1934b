"""Recovers a file's text from the result of a call that read it."""

from __future__ import annotations

import re

from retrofit_watch.text import shell_words
from retrofit_watch.transcript.events import ToolCall, ToolResult

_PRINTS_FROM_THE_START = re.compile(r"cat|head(?: -n)?(?: -?\d+)?|sed -n 1,\d+p")
_MAY_CUT_THE_FILE = re.compile(r"\||\b(?:head|sed) ")
_LINE_NUMBER = re.compile(r"^ *(\d{1,7})[\t→]", re.MULTILINE)


def path_read_by(call: ToolCall) -> str:
    """Return the path of the one file that a call shows; empty if there is none, or several."""
    if call.reads_a_file:
        return call.file
    if ".md" not in call.command and "cat " not in call.command:
        return ""
    shown = [
        segment.words[-1]
        for segment in shell_words.core_segments(call.command)
        if _PRINTS_FROM_THE_START.fullmatch(" ".join(segment.words[:-1]))
    ]
    return shown[0] if len(shown) == 1 else ""


def text_read_by(call: ToolCall, result: ToolResult, limit: int) -> tuple[str, bool]:
    """Return up to `limit` characters of the file that a call read, and whether it read it all.

    Blank lines stand in for any lines before the part that was read.
    """
    text, skipped_lines = result.text[:limit], 0
    if call.reads_a_file and (first_number := _LINE_NUMBER.match(text)):
        text = without_line_numbers(text)
        skipped_lines = min(int(first_number[1]) - 1, limit)
    text = "\n" * skipped_lines + text.partition("\n\n<system-reminder>")[0]
    is_a_part = (
        skipped_lines > 0 or call.input.get("limit") or _MAY_CUT_THE_FILE.search(call.command)
    )
    return text, not is_a_part


def without_line_numbers(text: str) -> str:
    """Remove the number that the client puts before each line of a file that it shows."""
    return _LINE_NUMBER.sub("", text)
