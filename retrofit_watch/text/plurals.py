"""Writes counts with the right singular or plural noun."""

from __future__ import annotations


def count(number: int, singular: str, plural: str = "") -> str:
    """Return the number and its noun, such as "2 runs". The plural defaults to adding an "s"."""
    if number == 1:
        return f"{number} {singular}"
    return f"{number} {plural or singular + 's'}"


def entries(number: int) -> str:
    """Return "1 entry" or "N entries"."""
    return count(number, "entry", "entries")


def repeated(name: str, times: int) -> str:
    """Return the name, followed by "×N" if it occurred more than once."""
    return f"{name} ×{times}" if times > 1 else name


def describe_counts(work: int, friction: int) -> str:
    """Return a phrase such as "3 tool calls, 1 friction point"."""
    return f"{count(work, 'tool call')}, {count(friction, 'friction point')}"
