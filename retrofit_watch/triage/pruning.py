"""Which kept cards can go. Only what is known to be long done: absence proves nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index import session_of
from retrofit_watch.triage.model import Reading
from retrofit_watch.triage.patterns import Pattern

KEEP_SECONDS = 28 * 86400


def thinned(board: Board, now: float) -> Iterator[Reading]:
    """The readings that have cards to lose, without them."""
    listing = board.listing
    if listing.unreadable or listing.skipped:  # a line that we cannot read may be a pending entry
        return
    expired = {session_of(entry) for entry in listing.finished}
    expired -= {session_of(entry) for entry in listing.pending}
    expired -= {session_of(e) for e in listing.finished if not 0 < e.done_ts < now - KEEP_SECONDS}
    for session in expired & board.readings.keys():
        reading = board.readings[session]
        kept = [each for each in reading.sightings if _is_remembered(board.pattern_of[each])]
        if len(kept) < len(reading.sightings) and set(reading.data_dirs) <= set(board.data_dirs):
            yield replace(reading, sightings=kept)


def _is_remembered(pattern: Pattern) -> bool:
    """A mute or a lesson finds its pattern through these cards."""
    taught = any(each.outcome is Outcome.LESSONS or each.note for each in pattern.verdicts)
    return taught or bool(pattern.mutes)
