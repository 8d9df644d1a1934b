"""Lessons and notes: reading a retro's result, and keeping words with what they are about."""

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
    """What a retro is held on, or a note is about. By id, so that it outlasts a board."""

    patterns: Sequence[str] = ()
    entries: Sequence[str] = ()
    skill: Skill | None = None

    def patterns_on(self, board: Board) -> list[Pattern]:
        found = [board.patterns[each] for each in self.patterns if each in board.patterns]
        for entry_state in self.cases_on(board):
            near = (each for each in entry_state.cards if not each.is_far)
            found += (board.pattern_of[each] for each in entry_state.open or board.best_first(near))
        if self.skill:
            own = (each for each in board.ranked_patterns if each.skill == self.skill)
            found += (each for each in own if each.is_tied and not each.mutes)
        return list(dict.fromkeys(found))

    def cases_on(self, board: Board) -> list[EntryState]:
        return list(filter(None, map(board.entry_state, self.entries)))

    def own_records(self, board: Board) -> list[RecordId]:
        """An entry or a skill has no record in a transcript, so one stands for it."""
        records = [record_of_entry(entry_state.entry) for entry_state in self.cases_on(board)]
        return records + ([record_of_skill(self.skill)] if self.skill else [])

    def decisions(self, board: Board) -> list[Decision]:
        """All that was said of it, the oldest first."""
        ids = [each.id for each in self.own_records(board)]
        ids += (each.record for entry_state in self.cases_on(board) for each in entry_state.cards)
        found = [each for record in ids for each in board.decisions_on.get(record, ())]
        for pattern in replace(self, entries=()).patterns_on(board):
            found += pattern.verdicts + pattern.notes
        return sorted({each.id: each for each in found}.values(), key=lambda each: each.at)


@dataclass(frozen=True)
class AcceptedLesson:
    """A lesson that the user accepted, or their own note."""

    at: float
    outcome: Outcome | None
    words: str
    lesson: Lesson | None = None
    id: str = ""  # of a lesson's decision


def record_of_entry(entry: Entry) -> RecordId:
    return RecordId(entry.session, f"entry {entry.id}")


def read(path: str) -> list[Lesson]:
    """A retro's result file, which is foreign text."""
    try:
        listed = (jsonl.parse(disk.read_bytes(path, MAX_RESULT_BYTES)) or {}).get("lessons")
    except FileNotFoundError:
        raise UserError("The retro wrote no result.") from None
    except OSError as error:
        raise UserError(f"The retro's result cannot be used: {error.strerror}.") from None
    if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
        raise UserError('The retro\'s result is not JSON with a list of "lessons".')
    if len(listed) > MAX_LESSONS:
        raise UserError(f"The retro's result has more than {MAX_LESSONS} lessons.")
    parts = [each.name for each in fields(Lesson)]
    found = [Lesson(*(safe_line(jsonl.text(each, p), MAX_PART) for p in parts)) for each in listed]
    if not all(map(words_of, found)):
        raise UserError("The retro's result has a lesson with no words.")
    return found


def words_of(lesson: Lesson) -> str:
    failure = (lesson.prevents or lesson.evidence).rstrip(".")
    return ". ".join(filter(None, (failure, lesson.fix and f"Fix: {lesson.fix}")))


def learned(decisions: Iterable[Decision]) -> list[AcceptedLesson]:
    """Each once, the oldest first."""
    found: dict[object, AcceptedLesson] = {}
    for each in sorted(decisions, key=lambda each: each.at):
        if each.note:
            found[each.act, each.note] = AcceptedLesson(each.at, each.outcome, each.note)
        for lesson in each.lessons:
            found[each.act, lesson] = AcceptedLesson(
                each.at, Outcome.LESSONS, words_of(lesson), lesson, each.id
            )
    return list(found.values())


def annotate(
    board: Board, topic: RetroTopic, now: float, note: str, retro: RetroSession | None
) -> UndoReceipt:
    """Keep a note, or the id of a retro. Neither decides anything."""
    records = topic.own_records(board)
    on = replace(topic, entries=topic.entries if retro else (), skill=None).patterns_on(board)
    records += (RecordId(each.session, each.record) for pattern in on for each in pattern.cards)
    words = safe(note, MAX_NOTE).strip()
    return UndoReceipt(
        StoreChange(add=(replace(_note(new_id(), now, records), note=words, retro=retro),))
    )


def conclude(
    board: Board, topic: RetroTopic, outcome: Outcome | None, lessons: Sequence[Lesson], now: float
) -> UndoReceipt:
    """A retro's verdict, with its lessons. For a skill, it is on the patterns that they name."""
    patterns, notes = topic.patterns_on(board), []
    named = list({each: None for lesson in lessons for each in _named_by(lesson, patterns)})
    if topic.entries:
        verdict = verdicts.finish(board, topic.entries, outcome, now)
    else:
        verdict = verdicts.decide(board, named if topic.skill else patterns, outcome, "", now)
    change = verdict.change
    act = change.add[0].act if change.add else change.finish[0].act if change.finish else new_id()
    for lesson in lessons:
        about = _named_by(lesson, patterns) or ([] if topic.skill else _likely(lesson, patterns))
        records = [r for each in about for r in decision_on(each, act, now).records]
        notes.append(
            replace(_note(act, now, records + topic.own_records(board)), lessons=(lesson,))
        )
    return replace(verdict, change=replace(change, add=(*change.add, *notes)))


def _named_by(lesson: Lesson, patterns: Sequence[Pattern]) -> list[Pattern]:
    return [each for each in patterns if lesson.pattern and each.id.startswith(lesson.pattern)]


def _likely(lesson: Lesson, patterns: list[Pattern]) -> list[Pattern]:
    """Those of the skill that it names, and of them the tied ones."""
    own = [e for e in patterns if lesson.skill in (e.skill.name, e.skill.as_watch.arg)] or patterns
    return [each for each in own if each.is_tied] or own


def _note(act: str, now: float, records: Iterable[RecordId]) -> Decision:
    return Decision(new_id(), act, now, 0, frozenset(records), role=DecisionKind.NOTE)
