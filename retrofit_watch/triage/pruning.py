"""Which kept cards can go. Those known to be long done, or too many: absence proves nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from retrofit_watch.evidence.model import Relevance
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import ranking
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index import session_of
from retrofit_watch.triage.model import Reading, Sighting
from retrofit_watch.triage.patterns import Pattern

KEEP_SECONDS = 28 * 86400
MAX_CARDS_OF_A_SKILL = 1000  # besides those of pending entries


def thinned(board: Board, now: float) -> Iterator[Reading]:
    """The readings that have cards to lose, without them."""
    listing = board.listing
    if listing.unreadable or listing.skipped:  # a line that we cannot read may be a pending entry
        return
    pending = {session_of(entry) for entry in listing.pending}
    finished = {session_of(entry) for entry in listing.finished} - pending
    recent = {session_of(e) for e in listing.finished if not 0 < e.done_ts < now - KEEP_SECONDS}
    going: set[Sighting] = set()
    by_skill: dict[Skill, list[Sighting]] = {}
    for session, reading in board.readings.items():
        is_known = session in finished and set(reading.data_dirs) <= set(board.data_dirs)
        for each in reading.sightings if is_known or not reading.data_dirs else ():
            pattern = board.pattern_of[each]
            if _is_remembered(pattern) and each in (pattern.sightings[0], pattern.sightings[-1]):
                continue
            is_tied = each.point.relevance is Relevance.TIED
            if is_known and session not in recent and not (is_tied or _is_remembered(pattern)):
                going.add(each)
            elif session not in pending and not _is_an_anchor(each, board):
                by_skill.setdefault(each.skill, []).append(each)
    for cards in by_skill.values():
        if len(cards) > MAX_CARDS_OF_A_SKILL:
            cards.sort(key=lambda each: (ranking.rank_of(each.point), -each.point.at))
            going.update(cards[MAX_CARDS_OF_A_SKILL:])
    for session in {each.session for each in going}:
        reading = board.readings[session]
        yield replace(reading, sightings=[e for e in reading.sightings if e not in going])


def _is_remembered(pattern: Pattern) -> bool:
    """A mute or a lesson finds its pattern through these cards."""
    taught = any(each.outcome is Outcome.LESSONS or each.note for each in pattern.verdicts)
    return taught or bool(pattern.mutes or pattern.notes)


def _is_an_anchor(sighting: Sighting, board: Board) -> bool:
    """Each decision keeps the newest card that it was made on."""
    decisions = board.decisions_on.get(sighting.point.record, ())
    is_newest = any(each.last_seen == sighting.point.at for each in decisions)
    return is_newest and _is_remembered(board.pattern_of[sighting])
