"""Writes a pattern or a lesson as an item for a kit's `TODO.md`, free of local details."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from retrofit_watch.runs.card import Card, CardKind
from retrofit_watch.skills import location
from retrofit_watch.text.markdown import code
from retrofit_watch.text.masking import mask
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.edits import forbidden_changes
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports.scrubbing import scrub_local_details
from retrofit_watch.triage.service import Triage

MAX_LESSONS = 5


def render(target: EditTarget, triage: Triage) -> str:
    """Return the `TODO.md` item for a pattern or a lesson, scrubbed and masked.

    Whatever came from a session is put in backticks, so that it stays plain text.
    """
    pattern = target.pattern
    summary = target.summary
    lines = []
    if pattern:
        card = stored_cards.without_prose(triage.with_current_line(pattern.display_card))
        summary = card.summary
        lines.append(_describe_extent(pattern, triage.board))
        lines += _describe_evidence(card)
    edit_reasons = {decision.edit.why for decision in target.said if decision.edit}
    lesson_texts = [
        lesson.words
        for lesson in lessons.list_accepted(target.said)
        if lesson.words != summary and lesson.words not in edit_reasons
    ]
    lines += [f"Lesson: {code(text, 600)}" for text in lesson_texts[-MAX_LESSONS:]]
    title = f"- [ ] {code(target.skill.name)}: {code(summary, 600)}"
    item = "\n  ".join([title, *lines])
    item = scrub_local_details(item, pattern.cards if pattern else (), triage.board)
    return mask(forbidden_changes.strip_invisible(item))


def describe_circumstances(cards: Iterable[Card], board: Board) -> Iterator[str]:
    """Yield a sentence for each of the cards' sessions, naming its agent, phase and mission.

    A kit's own items often name the agent and the mission.
    """
    for session in dict.fromkeys(card.session for card in cards):
        agent = board.phases.find_starting_skill(session)
        details = {"agent or command": agent.name if agent else ""}
        if entries := board.phases.list_entries_of_phase(session):
            details["phase"] = board.phases.step(entries[0])
            details["mission"] = board.phases.mission(entries[0])
        if facts := [f"{name} {code(value)}" for name, value in details.items() if value]:
            yield f"It was met in: {', '.join(facts)}."


def _describe_extent(pattern: Pattern, board: Board) -> str:
    """Say in how many sessions and repos a pattern was seen, and when it was last seen."""
    folders = {board.sessions[cards[0].session].cwd for cards in pattern.sessions}
    repos = count(len({location.project_of(folder) for folder in folders}), "repo")
    day = time.strftime("%Y-%m-%d", time.localtime(pattern.last_seen))
    return f"Seen in {count(len(pattern.sessions), 'session')} of {repos}, last on {day}."


def _describe_evidence(card: Card) -> Iterator[str]:
    """Yield a line each for a card's call, blamed line, advice and fix, where it has them."""
    if card.input:
        yield f"The call: {code(card.input)}"
    if blame := card.blame:
        place = f"{blame.file}:{blame.line}" if blame.line else blame.file
        yield f"It comes from {code(place)}."
    if card.advice:
        yield f"A model advises: {code(card.advice, 600)}"
    if card.fix and card.was_reworded and card.fix.input:
        label = "What may have worked" if card.fix.is_probable else "What worked"
        yield f"{label}: {code(card.fix.input)}"
    elif card.fix:
        yield "The same call passed later."
    elif card.kind is not CardKind.FOLLOW_UP:
        yield "No verified fix."
