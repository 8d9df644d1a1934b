"""Renders a session's cards as JSON, or as Markdown with fences that their text cannot close."""

from __future__ import annotations

import os
from collections.abc import Sequence

from retrofit_watch.runs.card import (
    MAX_TEXT,
    Blame,
    Card,
    Reason,
    group_by_event,
    merge_event_cards,
)
from retrofit_watch.runs.session import Session
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.text.plurals import count, repeated
from retrofit_watch.triage.reports import card_words


def to_json(session: Session) -> Json:
    """Return a session's points, hints, findings and retry prompts as JSON."""
    return {
        "transcript": session.transcript,
        "skipped_lines": session.skipped_lines,
        "points": [card_to_json(card) for card in session.cards if card.kind.is_point],
        "hints": [card_to_json(card) for card in session.cards if card.kind.is_hint],
        "findings": [card_to_json(card) for card in session.cards if card.is_finding],
        "retries": [
            {"file": prompt.file, "line": prompt.line, "text": prompt.text}
            for prompt in _find_retry_prompts(session)
        ],
    }


def blame_to_json(blame: Blame | None) -> Json | None:
    return {"path": blame.path, "line": blame.line, "text": blame.text} if blame else None


def to_markdown(session: Session) -> str:
    """Render a session's cards as Markdown, with the tied cards first and the noise last."""
    source = code(session.transcript) if session.transcript else "an imported run"
    blocks = [f"# Evidence from {source}", _describe_totals(session)]
    blocks += render_retries(_find_retry_prompts(session))
    shown = []
    folded = []
    for event_cards in group_by_event(session.cards):
        card = merge_event_cards(event_cards)
        if card.is_far or session.has_passed_over(card):
            folded.append(card)
        else:
            shown.append(card)
    shown.sort(key=lambda card: not card.is_tied)
    for number, (card, times) in enumerate(card_words.collapse(shown), 1):
        blocks.append(f"## {number}. {_format_title(card, times, session)}")
        blocks += render_card(card)
    if folded:
        lines = [
            f"{repeated(_format_place(card, session), times)}: {card.summary}"
            for card, times in card_words.collapse(folded)
        ]
        blocks.append(f"## Noise and other tasks: {card_words.summarise_causes(folded)}")
        blocks.append(fenced("\n".join(lines)))
    return "\n\n".join(blocks) + "\n"


def render_retries(prompts: Sequence[Card]) -> list[str]:
    """Return the Markdown blocks that quote the prompts with which a phase was retried."""
    blocks = []
    for prompt in prompts:
        blocks += ["The phase was retried with:", fenced(prompt.text)]
    return blocks


def _find_retry_prompts(session: Session) -> list[Card]:
    return [request for request in session.requests if request.reason is Reason.RETRY]


def render_card(card: Card) -> list[str]:
    """Return the Markdown blocks for a card: its summary, call, output, blamed line and fix."""
    blocks = [f"Summary: {code(card.summary)}", f"{card_words.explain_fault(card)}."]
    if card.advice:
        blocks.append(f"What to change, in a model's words: {code(card.advice, 600)}")
    if card.is_copy:
        blocks.append("Copied in by a fork.")
    texts = [card.input, card.text]
    if card.is_finding and card.quote not in one_line(card.text, MAX_TEXT):
        texts.append(card.quote)
    blocks += [fenced(text) for text in texts if text]
    if blame := card.blame:
        if blame.line:
            place = f"line {blame.line}"
        elif os.path.isabs(blame.path) and os.path.isfile(blame.path):
            place = "a line that it no longer has"
        else:
            place = "as it was loaded"
        blocks += [f"From {code(blame.path)}, {place}:", fenced(blame.text)]
    if card.fix:
        blocks += [f"{card_words.describe_fix(card)}:", fenced(card.fix.remedy or card.fix.input)]
    elif card.tool:
        blocks.append(f"{card_words.describe_fix(card)}.")
    return blocks


def card_to_json(card: Card) -> Json:
    """Return a card as JSON. A review's finding also has `quote`, `advice` and `also`."""
    fix = {"line": card.fix.line, "input": card.fix.input} if card.fix else None
    if fix and card.fix and card.fix.remedy:
        fix["after"] = card.fix.remedy
    is_probable = card.fix is not None and card.fix.is_probable
    fields: Json = {
        "file": card.file,
        "line": card.line,
        "skill": card_words.name_skill(card) or None,
        "tool": card.tool or None,
        "input": card.input or None,
        "text": card.text,
        "noise": card.noise,
        "summary": card.summary,
        "kind": card.kind.value,
        "cause": card.cause.value,
        "relevance": card.relevance.value,
        "passed_later": None if is_probable else fix,
        "probable_fix": fix if is_probable else None,
        "blame": blame_to_json(card.blame),
    }
    if card.is_finding:
        fields.update(quote=card.quote, advice=card.advice, also=list(card.also))
    return fields


def _describe_totals(session: Session) -> str:
    """Say how much was found in a session, what its job was, and what could not be read."""
    problems = sum(not card.is_finding for card in session.cards)
    sentences = [f"The rules found {count(problems, 'problem')}."]
    if session.reviews:
        findings = count(sum(card.is_finding for card in session.cards), "finding")
        sentences.append(f"A model reviewed it: {findings}.")
    if job := card_words.describe_job(session.job):
        sentences.append(f"The job: {code(job)}.")
    if session.skipped_lines:
        sentences.append(f"Skipped {count(session.skipped_lines, 'unreadable line')}.")
    sentences += [f"Could not read {code(cause)}." for cause in session.unreadable]
    return " ".join(sentences)


def _format_title(card: Card, times: int, session: Session) -> str:
    """Return a card's heading: its cause and count, its tool, its skill and its place."""
    names = [code(name) for name in (card.tool, card_words.name_skill(card)) if name]
    place = _format_place(card, session)
    if card.file != session.transcript:
        place = code(place)
    return " · ".join([repeated(card_words.describe_cause(card), times), *names, place])


def _format_place(card: Card, session: Session) -> str:
    """Name a card's line, and its file too if that is not the session's main transcript."""
    if card.file == session.transcript:
        return f"line {card.line}"
    return f"line {card.line} of {safe_line(os.path.basename(card.file))}"
