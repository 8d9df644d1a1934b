"""Says which of a repo's candidate failures are patterns of its instructions.

Every session keeps its candidates, but a failure is worth a line only once it recurs.
"""

from __future__ import annotations

from retrofit_watch.runs.card import Card
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.patterns.pattern import RECURRING, Pattern


def name_missing_line(card: Card) -> str:
    """Name the pattern of a candidate that no line gave: by its path, or its complaint."""
    if card.cause is Cause.NOT_FOUND and shell_words.is_path(card.quote):
        return f"no {card.quote}"
    return f"{card.quote} says {card.fingerprint}"


def is_listed(pattern: Pattern) -> bool:
    """Tell whether a group of candidates is a pattern.

    Recurrence is enough where a line gave the failure. Where a line is missing, it takes a way
    round in half of the sessions too, or a hook, whose message is itself the rule to write down.
    """
    if pattern.finding:
        return True
    if len(pattern.sessions) < RECURRING:
        return False
    if pattern.is_tied or pattern.example.cause is Cause.BLOCKED_BY_HOOK:
        return True
    if any(note.edit for note in pattern.notes):  # it stays, to show whether the edit helped
        return True
    fixed = sum(any(card.has_a_way_round for card in cards) for cards in pattern.sessions)
    return 2 * fixed >= len(pattern.sessions)
