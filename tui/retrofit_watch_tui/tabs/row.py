"""Defines a row of a list. The startup screen draws rows, so nothing of triage is imported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.tabs import ages, entry_labels

if TYPE_CHECKING:
    from retrofit_watch.triage.patterns.pattern import Status

QUEUE_COLUMNS = "problems  age"


@dataclass(frozen=True)
class Row:
    """The text of a list's row, which takes two lines."""

    name: str
    where: str  # the place or status that follows the name
    figures: str  # the numbers at the end of the first line
    note: str  # the second line
    flag: str = ""  # a warning, ahead of the note
    quiet: bool = False  # whether the row is dimmed, as probably holding no lesson
    status: "Status | None" = None  # the status that colours `flag`, or else `where`
    trend: str = ""  # a chart or a mark, at the end of the second line


def unread_row(entry: Entry, now: float) -> Row:
    """Return an entry's row from its queue line alone, before its transcript is read."""
    problems = sum(skill.friction for skill in entry.skills)
    figures = f"{min(problems, 999)} {ages.short(entry.ts, now):>4}"
    return Row(entry_labels.skills(entry), entry_labels.whereabouts(entry), figures, "…")
