"""Counts in words."""

from __future__ import annotations


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number} {singular if number == 1 else plural or singular + 's'}"


def entries(number: int) -> str:
    return count(number, "entry", "entries")


def repeated(name: str, times: int) -> str:
    return f"{name} ×{times}" if times > 1 else name


def counts(work: int, friction: int) -> str:
    return f"{count(work, 'tool call')}, {count(friction, 'friction point')}"
