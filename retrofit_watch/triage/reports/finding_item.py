"""A pattern or a lesson as a plain item for a kit's `TODO.md`, with nothing of this machine."""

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
from retrofit_watch.triage.edits import refusals
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports.scrubbing import scrubbed
from retrofit_watch.triage.service import Triage

MAX_LESSONS = 5


def render(target: EditTarget, triage: Triage) -> str:
    """Write the item. What came from a session is in backticks, so that it stays text."""
    pattern, lines = target.pattern, []
    summary = target.summary
    if pattern:
        card = stored_cards.without_prose(triage.as_of_today(pattern.lead))
        summary, lines = card.summary, [_counts(pattern, triage.board), *_evidence(card)]
    said = [each.words for each in lessons.learned(target.said) if each.words != summary]
    whys = {each.edit.why for each in target.said if each.edit}
    lines += [f"Lesson: {code(each, 600)}" for each in said if each not in whys][-MAX_LESSONS:]
    title = f"- [ ] {code(target.skill.name)}: {code(summary, 600)}"
    item = "\n  ".join([title, *lines])
    item = scrubbed(item, pattern.cards if pattern else (), triage.board)
    return mask(refusals.without_unseen(item))


def circumstances(cards: Iterable[Card], board: Board) -> Iterator[str]:
    """Say where each card was met. A kit's own items often name the agent and the mission."""
    for session in dict.fromkeys(each.session for each in cards):
        agent = board.phases.steered_by(session)
        known = {"agent or command": agent.name if agent else ""}
        for entry in board.phases.entries_like(session)[:1]:
            known.update(phase=board.phases.step(entry), mission=board.phases.mission(entry))
        if facts := [f"{name} {code(value)}" for name, value in known.items() if value]:
            yield f"It was met in: {', '.join(facts)}."


def _counts(pattern: Pattern, board: Board) -> str:
    folders = {board.sessions[each[0].session].cwd for each in pattern.sessions}
    repos = count(len(set(map(location.project_of, folders))), "repo")
    day = time.strftime("%Y-%m-%d", time.localtime(pattern.last_seen))
    return f"Seen in {count(len(pattern.sessions), 'session')} of {repos}, last on {day}."


def _evidence(card: Card) -> Iterator[str]:
    if card.input:
        yield f"The call: {code(card.input)}"
    if blame := card.blame:
        place = f"{blame.file}:{blame.line}" if blame.line else blame.file
        yield f"It comes from {code(place)}."
    if card.advice:
        yield f"A model advises: {code(card.advice, 600)}"
    if card.fix and card.was_reworded and card.fix.input:
        worked = "What may have worked" if card.fix.is_probable else "What worked"
        yield f"{worked}: {code(card.fix.input)}"
    elif card.fix:
        yield "The same call passed later."
    elif card.kind is not CardKind.FOLLOW_UP:
        yield "No verified fix."
