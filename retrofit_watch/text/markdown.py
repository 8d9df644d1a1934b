"""Puts untrusted text in a Markdown fence or code span that the text cannot close."""

from __future__ import annotations

import re

from retrofit_watch.text.masking import safe_line


def fenced(text: str, language: str = "text") -> str:
    """Wrap the text in a code fence that is longer than any run of backticks in the text."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str, limit: int = 400) -> str:
    """Format untrusted text as one masked line of inline code."""
    line = safe_line(text, limit)
    ticks = "`" * (_longest_backtick_run(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
