"""Finds what an edit is for: a pattern, or a retro's lesson that belongs to no pattern."""

from __future__ import annotations

from dataclasses import dataclass

from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import INSTRUCTIONS_FILE, KIT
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
    """The pattern or lesson that an edit is meant to mend, with the decisions made on it."""

    id: str
    skill: Skill
    summary: str
    records: frozenset[RecordId]  # the records that a note of an edit is attached to
    said: list[Decision]  # its verdicts, lessons, notes and edits, the oldest first
    pattern: Pattern | None = None
    is_for_a_finding: bool = False  # whether the edit is to its kit's `TODO.md`, not to the skill

    @classmethod
    def from_pattern(cls, pattern: Pattern) -> EditTarget:
        """Make the target for mending a pattern."""
        records = frozenset(RecordId(card.session, card.record) for card in pattern.cards)
        decisions = sorted(pattern.verdicts + pattern.notes, key=lambda decision: decision.at)
        return cls(
            pattern.id, pattern.skill, pattern.display_card.summary, records, decisions, pattern
        )

    @property
    def edits(self) -> list[Decision]:
        """The notes that hold its findings if it is for a finding, or else its skill's edits."""
        return [
            decision
            for decision in self.said
            if decision.edit and decision.edit.is_a_finding == self.is_for_a_finding
        ]

    @property
    def calls_for_a_finding(self) -> bool:
        """Whether the skill is a kit, or part of a kit with no blamed line and no edit waiting."""
        if self.skill.kind == KIT:
            return True
        is_blamed = self.pattern is not None and any(card.blame for card in self.pattern.cards)
        return bool(self.skill.kit) and not (is_blamed or self.open_edit)

    @property
    def open_edit(self) -> Decision | None:
        """The note of the latest edit that is proposed or undone, and has not been replaced."""
        waiting = (EditState.PROPOSED, EditState.UNDONE)
        for decision in reversed(self.edits):
            edit = decision.edit
            if edit and edit.fate in waiting and not edit.is_replaced:
                return decision
        return None

    @property
    def standing_edit(self) -> Edit | None:
        """The latest applied edit, if it is still the mend and the failure has not come back.

        A finding stands for as long as its pattern is filed.
        """
        if self.pattern:
            if self.is_for_a_finding:
                if not self.pattern.is_filed:
                    return None
            elif self.pattern.returns or not self.pattern.mend:
                return None
        for decision in reversed(self.edits):
            if decision.edit and decision.edit.fate is EditState.APPLIED:
                return decision.edit
        return None


def find(board: Board, id_: str) -> EditTarget | None:
    """Find the target for the id of a pattern or of a lesson."""
    if id_ in board.patterns:
        return EditTarget.from_pattern(board.patterns[id_])
    decision = board.decisions.get(id_)
    if decision and decision.lessons:
        return _find_for_lesson(board, decision)
    return None


def find_for_lessons(board: Board, topic: RetroTopic) -> list[EditTarget]:
    """Return the targets of the lessons that retros on a topic have left, the latest first."""
    by_id = {}
    for decision in reversed(topic.decisions(board)):
        if decision.lessons and (target := _find_for_lesson(board, decision)):
            by_id[target.id] = target
    return list(by_id.values())


def _find_for_lesson(board: Board, decision: Decision) -> EditTarget | None:
    """Find a lesson's target: its pattern, or else the lesson itself if its skill is known."""
    lesson = decision.lessons[0]
    sessions = {record.session for record in decision.records}
    is_for_the_repo = INSTRUCTIONS_FILE.lower() in lesson.destination.lower()
    for pattern in board.ranked_patterns:
        if decision in pattern.notes and (pattern.skill.is_instructions or not is_for_the_repo):
            return EditTarget.from_pattern(pattern)
    if is_for_the_repo:
        instructions = _find_instructions(board, decision, sessions)
        return _make_lesson_target(board, decision, instructions) if instructions else None
    for skill, runs in board.runs.items():
        names = (skill.name, skill.label, skill.name.removeprefix("kit "))
        is_named = lesson.skill in names and any(run.session in sessions for run in runs)
        if is_named or record_of_skill(skill) in decision.records:
            return _make_lesson_target(board, decision, skill)
    # The lesson may be for a kit, and come from a phase that never called the kit's program.
    for run in board.kit_runs.get(lesson.skill.removeprefix("kit "), ()):
        if run.session in sessions:
            return _make_lesson_target(board, decision, run.skill)
    return None


def _find_instructions(board: Board, decision: Decision, sessions: set[str]) -> Skill | None:
    """Find the instructions of the repo of a lesson's sessions, or of its skill's last run."""
    ids = sorted(sessions)
    for skill, runs in board.runs.items():
        if record_of_skill(skill) in decision.records:
            ids += [run.session for run in reversed(runs)]
    for id_ in ids:
        for run in board.sessions[id_].every_run if id_ in board.sessions else ():
            if run.skill.is_instructions:
                return run.skill
    return None


def _make_lesson_target(board: Board, decision: Decision, skill: Skill) -> EditTarget:
    """Make the target for a lesson that belongs to no pattern."""
    record = RecordId("", f"lesson {decision.id}")
    edits = sorted(board.decisions_on.get(record.id, ()), key=lambda note: note.at)
    summary = lessons.describe_lesson(decision.lessons[0])
    return EditTarget(decision.id, skill, summary, frozenset([record]), [decision, *edits])
