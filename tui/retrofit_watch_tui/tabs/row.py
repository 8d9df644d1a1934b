"""A row of a list. The opening screen draws these, so nothing of triage is imported."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from retrofit_watch.queue.entry import Entry
from retrofit_watch_tui.tabs import ages, names

if TYPE_CHECKING:
    from retrofit_watch.triage.patterns.pattern import Status

QUEUE_COLUMNS = "problems  age"


@dataclass(frozen=True)
class Row:
    name: str
    where: str
    figures: str
    note: str  # the second line
    flag: str = ""  # a warning, ahead of the note
    quiet: bool = False  # there is probably nothing to learn here
    status: "Status | None" = None  # colours `flag`, or else `where`
    trend: str = ""  # or a mark, at the end of the second line


def of_unread(entry: Entry, now: float) -> Row:
    problems = sum(skill.friction for skill in entry.skills)
    figures = f"{min(problems, 999)} {ages.short(entry.ts, now):>4}"
    return Row(names.skills(entry), names.whereabouts(entry), figures, "…")
