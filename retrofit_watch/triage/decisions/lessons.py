"""Reads a retro's result, and attaches lessons and notes to what they are about."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import disk, jsonl
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.decisions import verdicts
from retrofit_watch.triage.decisions.verdicts import MAX_NOTE, UndoReceipt, decision_on, new_id
from retrofit_watch.triage.patterns import ranking
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.documents import (
    Decision,
    DecisionKind,
    Lesson,
    RecordId,
    RetroSession,
    StoreChange,
    record_of_skill,
)

MAX_RESULT_BYTES = 1 << 20
MAX_LESSONS = 25
MAX_PART = 600


@dataclass(frozen=True)
class RetroTopic:
    """The patterns, entries or skill that a retro or a note is about.

    Patterns and entries are held by id, so that the topic stays valid when the board is rebuilt.
    """

    patterns: Sequence[str] = ()
    entries: Sequence[str] = ()
    skill: Skill | None = None

    def patterns_on(self, board: Board) -> list[Pattern]:
        """Return the topic's own patterns, its entries' patterns and its skill's, the best first.

        An entry gives the patterns of its open cards or, with none open, of its cards that are
        not far from the skill. A skill gives its likely lessons, unless they are muted.
        """
        patterns = [board.patterns[id_] for id_ in self.patterns if id_ in board.patterns]
        for entry_state in self.entry_states_on(board):
            near_cards = (card for card in entry_state.cards if not card.is_far)
            for card in entry_state.open or board.best_first(near_cards):
                patterns.append(board.pattern_of[card])
        if self.skill:
            for pattern in board.ranked_patterns:
                if pattern.skill == self.skill and pattern.is_likely and not pattern.mutes:
                    patterns.append(pattern)
        return sorted(set(patterns), key=ranking.sort_key)

    def entry_states_on(self, board: Board) -> list[EntryState]:
        """Return the state of each of the topic's entries that is on the board."""
        entry_states = (board.entry_state(id_) for id_ in self.entries)
        return [entry_state for entry_state in entry_states if entry_state]

    def stand_in_records(self, board: Board) -> list[RecordId]:
        """Return the records that stand for the entries and the skill, which no transcript has."""
        records = [
            record_of_entry(entry_state.entry) for entry_state in self.entry_states_on(board)
        ]
        if self.skill:
            records.append(record_of_skill(self.skill))
        return records

    def decisions(self, board: Board) -> list[Decision]:
        """Return every decision on the topic, the oldest first."""
        record_ids = [record.id for record in self.stand_in_records(board)]
        for entry_state in self.entry_states_on(board):
            record_ids.extend(card.record for card in entry_state.cards)
        decisions: list[Decision] = []
        for record_id in record_ids:
            decisions.extend(board.decisions_on.get(record_id, ()))
        for pattern in replace(self, entries=()).patterns_on(board):
            decisions += pattern.verdicts + pattern.notes
        by_id = {decision.id: decision for decision in decisions}
        return sorted(by_id.values(), key=lambda decision: decision.at)


@dataclass(frozen=True)
class AcceptedLesson:
    """A lesson that the user accepted, or their own note."""

    at: float
    outcome: Outcome | None
    words: str
    lesson: Lesson | None = None
    id: str = ""  # the id of the decision that holds the lesson; empty for a note


def record_of_entry(entry: Entry) -> RecordId:
    """Return the record that stands for an entry, which has no record in a transcript."""
    return RecordId(entry.session, f"entry {entry.id}")


def read(path: str) -> list[Lesson]:
    """Read the lessons in a retro's result file. The file is untrusted, so check and mask them."""
    try:
        result = jsonl.parse(disk.read_bytes(path, MAX_RESULT_BYTES)) or {}
    except FileNotFoundError:
        raise UserError("The retro wrote no result.") from None
    except OSError as error:
        raise UserError(f"The retro's result cannot be used: {error.strerror}.") from None
    items = result.get("lessons")
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise UserError('The retro\'s result is not JSON with a list of "lessons".')
    if len(items) > MAX_LESSONS:
        raise UserError(f"The retro's result has more than {MAX_LESSONS} lessons.")
    lessons = []
    for item in items:
        parts = [safe_line(jsonl.text(item, field.name), MAX_PART) for field in fields(Lesson)]
        lessons.append(Lesson(*parts))
    if not all(describe_lesson(lesson) for lesson in lessons):
        raise UserError("The retro's result has a lesson with no words.")
    return lessons


def describe_lesson(lesson: Lesson) -> str:
    """Describe a lesson in one line: the failure, and then the fix."""
    sentences = []
    if failure := (lesson.prevents or lesson.evidence).rstrip("."):
        sentences.append(failure)
    if lesson.fix:
        sentences.append(f"Fix: {lesson.fix}")
    return ". ".join(sentences)


def list_accepted(decisions: Iterable[Decision]) -> list[AcceptedLesson]:
    """Return the lessons and notes in these decisions, once for each act, the oldest first."""
    accepted: dict[object, AcceptedLesson] = {}
    for decision in sorted(decisions, key=lambda decision: decision.at):
        if decision.note:
            accepted[decision.act, decision.note] = AcceptedLesson(
                decision.at, decision.outcome, decision.note
            )
        for lesson in decision.lessons:
            accepted[decision.act, lesson] = AcceptedLesson(
                decision.at, Outcome.LESSONS, describe_lesson(lesson), lesson, decision.id
            )
    return list(accepted.values())


def annotate(
    board: Board, topic: RetroTopic, now: float, note: str, retro: RetroSession | None
) -> UndoReceipt:
    """Plan attaching a note, or a retro's session, to a topic. Neither decides anything."""
    records = topic.stand_in_records(board)
    # A retro is also attached to the patterns of the topic's entries, but a note is not.
    narrowed = replace(topic, entries=topic.entries if retro else (), skill=None)
    for pattern in narrowed.patterns_on(board):
        records.extend(RecordId(card.session, card.record) for card in pattern.cards)
    words = safe(note, MAX_NOTE).strip()
    decision = replace(_make_note(new_id(), now, records), note=words, retro=retro)
    return UndoReceipt(StoreChange(add=(decision,)))


def conclude(
    board: Board, topic: RetroTopic, outcome: Outcome | None, lessons: Sequence[Lesson], now: float
) -> UndoReceipt:
    """Plan storing a retro's verdict and its lessons.

    If the topic is a skill, the verdict is only on the patterns that the lessons name.
    """
    patterns = topic.patterns_on(board)
    if topic.entries:
        receipt = verdicts.finish(board, topic.entries, outcome, now)
    elif topic.skill:
        named = [pattern for lesson in lessons for pattern in _find_named(lesson, patterns)]
        receipt = verdicts.decide(board, list(dict.fromkeys(named)), outcome, "", now)
    else:
        receipt = verdicts.decide(board, patterns, outcome, "", now)

    change = receipt.change
    if change.add:
        act = change.add[0].act
    elif change.finish:
        act = change.finish[0].act
    else:
        act = new_id()

    notes = []
    for lesson in lessons:
        lesson_patterns = _find_named(lesson, patterns)
        if not lesson_patterns and not topic.skill:
            lesson_patterns = _guess_patterns(lesson, patterns)
        records = topic.stand_in_records(board)
        for pattern in lesson_patterns:
            records.extend(decision_on(pattern, act, now).records)
        notes.append(replace(_make_note(act, now, records), lessons=(lesson,)))
    return replace(receipt, change=replace(change, add=(*change.add, *notes)))


def _find_named(lesson: Lesson, patterns: Sequence[Pattern]) -> list[Pattern]:
    """Return the patterns whose ids start with the id that the lesson gives, if it gives any."""
    if not lesson.pattern:
        return []
    return [pattern for pattern in patterns if pattern.id.startswith(lesson.pattern)]


def _guess_patterns(lesson: Lesson, patterns: list[Pattern]) -> list[Pattern]:
    """Narrow the patterns to the lesson's skill, then to those that are tied to their skill.

    A step that would leave no pattern is skipped.
    """
    same_skill = [
        pattern
        for pattern in patterns
        if lesson.skill in (pattern.skill.name, pattern.skill.as_watch.arg)
    ]
    candidates = same_skill or patterns
    tied = [pattern for pattern in candidates if pattern.is_tied]
    return tied or candidates


def _make_note(act: str, now: float, records: Iterable[RecordId]) -> Decision:
    """Make an empty note on these records."""
    return Decision(new_id(), act, now, 0, frozenset(records), role=DecisionKind.NOTE)
