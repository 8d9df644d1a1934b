"""What an edit is for: a pattern, or a retro's lesson that no pattern has."""

from __future__ import annotations

from dataclasses import dataclass

from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.documents import (
    Decision,
    Edit,
    EditState,
    RecordId,
    record_of_skill,
)


@dataclass(frozen=True)
class EditTarget:
    id: str
    skill: Skill
    summary: str
    records: frozenset[RecordId]
    said: list[Decision]  # lessons, notes and edits, the oldest first
    pattern: Pattern | None = None
    is_for_a_finding: bool = False  # in its kit's `TODO.md`, and not for an edit of the skill

    @classmethod
    def of(cls, pattern: Pattern) -> EditTarget:
        records = frozenset(RecordId(card.session, card.record) for card in pattern.cards)
        said = sorted(pattern.verdicts + pattern.notes, key=lambda each: each.at)
        return cls(pattern.id, pattern.skill, pattern.lead.summary, records, said, pattern)

    @property
    def edits(self) -> list[Decision]:
        """Its findings, or else its edits of the skill."""
        return [e for e in self.said if e.edit and e.edit.is_a_finding == self.is_for_a_finding]

    @property
    def calls_for_a_finding(self) -> bool:
        """Whether it is a kit's, with no line to blame and no edit waiting."""
        if self.skill.kind == KIT:
            return True
        is_blamed = self.pattern is not None and any(each.blame for each in self.pattern.cards)
        return bool(self.skill.kit) and not (is_blamed or self.open_edit)

    @property
    def open_edit(self) -> Decision | None:
        """The latest that could still be applied. One that was undone can, until replaced."""
        fates = ((each, each.edit) for each in self.edits[::-1] if each.edit)
        waiting = (EditState.PROPOSED, EditState.UNDONE)
        return next((e for e, edit in fates if edit.fate in waiting and not edit.is_replaced), None)

    @property
    def standing_edit(self) -> Edit | None:
        """The latest that was applied, if it is the mend and the trouble has not come back."""
        edits = [e.edit for e in self.edits if e.edit and e.edit.fate is EditState.APPLIED]
        is_spent = self.pattern and (self.pattern.returns or not self.pattern.mend)
        if self.is_for_a_finding:
            is_spent = self.pattern and not self.pattern.is_filed
        return edits[-1] if edits and not is_spent else None


def find(board: Board, id_: str) -> EditTarget | None:
    """By a pattern's id, or a lesson's."""
    if id_ in board.patterns:
        return EditTarget.of(board.patterns[id_])
    decision = board.decisions.get(id_)
    return _of_lesson(board, decision) if decision and decision.lessons else None


def of_lessons(board: Board, topic: RetroTopic) -> list[EditTarget]:
    """Of the lessons that retros on this have left, the latest first."""
    found = (_of_lesson(board, each) for each in topic.decisions(board)[::-1] if each.lessons)
    return list({each.id: each for each in found if each}.values())


def _of_lesson(board: Board, decision: Decision) -> EditTarget | None:
    for pattern in board.ranked_patterns:
        if decision in pattern.notes:
            return EditTarget.of(pattern)
    [lesson, *_], sessions = decision.lessons, {each.session for each in decision.records}
    for skill, runs in board.runs.items():
        names = skill.name, skill.label, skill.name.removeprefix("kit ")
        is_named = lesson.skill in names and any(run.session in sessions for run in runs)
        if is_named or record_of_skill(skill) in decision.records:
            return _of_lone_lesson(board, decision, skill)
    # A lesson for the kit, from a phase that never called its program.
    name = lesson.skill.removeprefix("kit ")
    ran = [run.skill for run in board.kit_runs.get(name, ()) if run.session in sessions]
    return _of_lone_lesson(board, decision, ran[0]) if ran else None


def _of_lone_lesson(board: Board, decision: Decision, skill: Skill) -> EditTarget:
    own = RecordId("", f"lesson {decision.id}")
    edits = sorted(board.decisions_on.get(own.id, ()), key=lambda each: each.at)
    words = lessons.words_of(decision.lessons[0])
    return EditTarget(decision.id, skill, words, frozenset([own]), [decision, *edits])
