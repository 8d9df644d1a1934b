"""Gathers what a card shows of its pattern beyond the stored cards, on worker threads."""

from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from retrofit_watch import UserError
from retrofit_watch.runs.answers import Answer
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage import same_words
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.edits.other_lines import OtherLine
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import ignored_path, what_requests_uncovered
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import EditAuthor

# The slow facts, by what they were worked out from. A skill's history lasts until its files change.
_SlowFacts = dict[object, tuple[str, list[Answer]]]
_edits_and_answers: WeakKeyDictionary[LineHistory, _SlowFacts] = WeakKeyDictionary()


@dataclass(frozen=True)
class PatternFacts:
    """What today's files and the transcripts add to a pattern."""

    pattern_id: str
    edit: str  # what the edit that needs no model would change, if there is one
    answers: list[Answer]  # to a repeated request
    ignored: str  # a sentence, if git ignores the path that is missing
    other_lines: list[OtherLine]  # those that have the same failing words


def gather(pattern: Pattern, triage: Triage, pause: Pause) -> PatternFacts:
    """Look up a pattern's ready edit, its answers, and the other lines with its words."""
    pause()
    history = triage.line_history(pattern.skill)
    known = _edits_and_answers.setdefault(history, {})
    key = pattern.status, tuple(pattern.cards), tuple(pattern.notes)
    if key not in known:
        known[key] = (
            _describe_ready_edit(pattern, triage),
            what_requests_uncovered.read_answers(pattern, pause),
        )
    pause()
    ignored = ignored_path.explain(pattern, history.location)
    other_lines = same_words.find_for_pattern(triage, pattern)
    return PatternFacts(pattern.id, *known[key], ignored, other_lines)


def find_lead_pattern(entry_state: EntryState, board: Board) -> Pattern | None:
    """Find the pattern of an entry's first card, whose status the entry shows."""
    near_cards = [
        card for card in entry_state.cards if card in board.pattern_of and not card.is_far
    ]
    shown = [card for card in entry_state.open if card in board.pattern_of]
    return next((board.pattern_of[card] for card in shown or board.best_first(near_cards)), None)


def _describe_ready_edit(pattern: Pattern, triage: Triage) -> str:
    """Say what the edit that needs no model would change; empty if there is no such edit."""
    if pattern.finding or (pattern.mend and not pattern.returns) or not pattern.example.tool:
        return ""
    with suppress(UserError):
        edit = Mender(triage, pattern.id, as_finding=False).proposal().edit
        return edit.why if edit.author is EditAuthor.RULES else ""
    return ""
