"""Warns that Claude Code will soon delete an entry's transcript."""

import math

from retrofit_watch.triage.board import EntryState
from retrofit_watch_tui.tabs import ages

WARN_DAYS = 5


def row_flag(entry_state: EntryState, now: float) -> str:
    """Return the warning for the entry's row; empty if its transcript has time left."""
    days = days_left(entry_state, now)
    if days is None:
        return ""
    return f"expires in {days}d" if days else "expires now"


def days_left(entry_state: EntryState, now: float) -> int | None:
    """Return the days until the transcript is deleted, or None if that is not soon."""
    expires = entry_state.transcript.expires if entry_state.transcript else None
    if expires is None or expires - now > WARN_DAYS * ages.DAY:
        return None
    return max(0, math.ceil((expires - now) / ages.DAY))
