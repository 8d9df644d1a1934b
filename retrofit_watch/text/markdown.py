"""Foreign text in Markdown, inside a fence or a code span that it cannot close."""

from __future__ import annotations

import re

from retrofit_watch.text.masking import safe_line


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def code(text: str, limit: int = 400) -> str:
    """One line of foreign text, as inline code."""
    line = safe_line(text, limit)
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
