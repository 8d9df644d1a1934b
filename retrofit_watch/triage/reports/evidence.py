"""A session's cards, as JSON or Markdown. Its text is only in a fence that it cannot close."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence

from retrofit_watch.runs.card import MAX_TEXT, Blame, Card, Reason, as_one, by_event
from retrofit_watch.runs.session import Session
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.text.plurals import count, repeated
from retrofit_watch.triage.reports import card_words


def to_json(session: Session) -> Json:
    return {
        "transcript": session.transcript,
        "skipped_lines": session.skipped_lines,
        "points": [card_to_json(each) for each in session.cards if each.kind.is_point],
        "hints": [card_to_json(each) for each in session.cards if each.kind.is_hint],
        "findings": [card_to_json(each) for each in session.cards if each.is_finding],
        "retries": [{"file": e.file, "line": e.line, "text": e.text} for e in _retries(session)],
    }


def blame_to_json(blame: Blame | None) -> Json | None:
    return {"path": blame.path, "line": blame.line, "text": blame.text} if blame else None


def to_markdown(session: Session) -> str:
    source = code(session.transcript) if session.transcript else "an imported run"
    blocks = [f"# Evidence from {source}", _totals(session)]
    blocks += retries(_retries(session))
    cards = list(map(as_one, by_event(session.cards)))
    folded = [each for each in cards if each.is_far or session.has_passed_over(each)]
    is_folded = set(folded).__contains__
    shown = sorted(itertools.filterfalse(is_folded, cards), key=lambda each: not each.is_tied)
    for number, (card, times) in enumerate(card_words.collapse(shown), 1):
        blocks += [f"## {number}. {_title(card, times, session)}", *body(card)]
    if folded:
        collapsed = card_words.collapse(folded)
        lines = (f"{repeated(_place(each, session), n)}: {each.summary}" for each, n in collapsed)
        blocks += [
            f"## Noise and other tasks: {card_words.folded(folded)}",
            fenced("\n".join(lines)),
        ]
    return "\n\n".join(blocks) + "\n"


def retries(prompts: Sequence[Card]) -> list[str]:
    return [
        block for each in prompts for block in ("The phase was retried with:", fenced(each.text))
    ]


def _retries(session: Session) -> list[Card]:
    return [each for each in session.requests if each.reason is Reason.RETRY]


def body(card: Card) -> list[str]:
    blocks = [f"Summary: {code(card.summary)}", f"{card_words.why(card)}."]
    blocks += [f"What to change, in a model's words: {code(card.advice, 600)}"] * bool(card.advice)
    blocks += ["Copied in by a fork."] * card.is_copy
    quote = (
        card.quote if card.is_finding and card.quote not in one_line(card.text, MAX_TEXT) else ""
    )
    blocks += [fenced(text) for text in (card.input, card.text, quote) if text]
    if blame := card.blame:
        is_here = os.path.isabs(blame.path) and os.path.isfile(blame.path)
        gone = "a line that it no longer has" if is_here else "as it was loaded"
        now = f"line {blame.line}" if blame.line else gone
        blocks += [f"From {code(blame.path)}, {now}:", fenced(blame.text)]
    if card.fix:
        blocks += [f"{card_words.fix(card)}:", fenced(card.fix.input)]
    elif card.tool:
        blocks.append(f"{card_words.fix(card)}.")
    return blocks


def card_to_json(card: Card) -> Json:
    fix = card.fix and {"line": card.fix.line, "input": card.fix.input}
    is_probable = card.fix and card.fix.is_probable
    of_a_finding = {"quote": card.quote, "advice": card.advice, "also": list(card.also)}
    return {
        "file": card.file,
        "line": card.line,
        "skill": card_words.skill(card) or None,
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
        **(of_a_finding if card.is_finding else {}),
    }


def _totals(session: Session) -> str:
    ruled = sum(not each.is_finding for each in session.cards)
    sentences = [f"The rules found {count(ruled, 'problem')}."]
    if session.reviews:
        findings = count(sum(each.is_finding for each in session.cards), "finding")
        sentences.append(f"A model reviewed it: {findings}.")
    if job := card_words.job(session.job):
        sentences.append(f"The job: {code(job)}.")
    if session.skipped_lines:
        sentences.append(f"Skipped {count(session.skipped_lines, 'unreadable line')}.")
    sentences += [f"Could not read {code(cause)}." for cause in session.unreadable]
    return " ".join(sentences)


def _title(card: Card, times: int, session: Session) -> str:
    names = [code(name) for name in (card.tool, card_words.skill(card)) if name]
    place = _place(card, session)
    place = place if card.file == session.transcript else code(place)
    return " · ".join([repeated(card_words.cause(card), times), *names, place])


def _place(card: Card, session: Session) -> str:
    if card.file == session.transcript:
        return f"line {card.line}"
    return f"line {card.line} of {safe_line(os.path.basename(card.file))}"
