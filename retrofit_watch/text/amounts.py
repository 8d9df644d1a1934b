"""Tokens and spans of time, in few characters. What is not known is empty, never zero."""

from __future__ import annotations


def tokens(number: int | None) -> str:
    if number is None or number < 1000:
        return "" if number is None else str(number)
    size, unit = (1e3, "k") if number < 999_500 else (1e6, "M") if number < 999.5e6 else (1e9, "G")
    return f"{number / size:.{int(number / size < 9.95)}f}{unit}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
