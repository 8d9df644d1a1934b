"""Formats token counts and durations in a few characters."""

from __future__ import annotations


def tokens(number: int | None) -> str:
    """Format a count of tokens, such as `950`, `1.2k` or `34M`. None gives "", never zero."""
    if number is None:
        return ""
    if number < 1000:
        return str(number)
    if number < 999_500:
        scaled, unit = number / 1e3, "k"
    elif number < 999.5e6:
        scaled, unit = number / 1e6, "M"
    else:
        scaled, unit = number / 1e9, "G"
    decimals = 1 if scaled < 9.95 else 0
    return f"{scaled:.{decimals}f}{unit}"


def duration(seconds: float | None) -> str:
    """Format a duration, such as `8s`, `2m05s` or `1h30m`. None gives "", never zero."""
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"
