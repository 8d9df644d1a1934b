"""Chooses which of a session's cards are stored, and strips them of what may not be."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

from retrofit_watch.runs.card import Card, CardKind
from retrofit_watch.runs.session import Session
from retrofit_watch.text.masking import one_line
from retrofit_watch.text.shell_words import without_messages

MAX_CARDS = 300  # the most that are stored of a session with no entry
MAX_CARDS_OF_AN_ENTRY = 5000


def choose(session: Session, anchored: Container[str]) -> list[Card]:
    """List the findings, the anchored cards, and the best of the watched and orphaned cards."""
    watched = set(session.watched)
    candidates = [
        card
        for card in session.cards
        if card.is_orphan or card.owner in watched or card.source in watched
    ]
    limit = MAX_CARDS_OF_AN_ENTRY if session.watches else MAX_CARDS
    best = set(sorted(candidates, key=lambda card: card.detail_rank)[:limit])
    return [
        card for card in session.cards if card in best or card.is_finding or card.record in anchored
    ]


def without_prose(card: Card) -> Card:
    """Return the card without the assistant's sentences, or the same object if it has none."""
    text, summary = card.text, card.summary
    if card.kind is CardKind.NARRATION:
        text = summary = card.quote
    elif card.tool and not card.is_of_a_command:
        text = text.partition("\n")[0]  # the rest can echo the input, or a subagent's report
    if card.input and summary.startswith(("`", "refused `")):  # the summary quotes the command
        quoted = f"`{one_line(card.input, 80)}`"
        stripped = f"`{one_line(_strip_input(card.input), 80)}`"
        summary = summary.replace(quoted, stripped)
    return replace_texts(card, _strip_input, text, summary)


def replace_texts(card: Card, change_input: Callable[[str], str], text: str, summary: str) -> Card:
    """Give a card this text and summary, and apply `change_input` to its input and its fix's.

    Return the same object if nothing changes.
    """
    fix = card.fix
    if fix:
        fix = replace(fix, input=change_input(fix.input), remedy=change_input(fix.remedy))
    command = change_input(card.input)
    if (command, fix, text, summary) == (card.input, card.fix, card.text, card.summary):
        return card
    return replace(card, input=command, fix=fix, text=text, summary=summary)


def _strip_input(text: str) -> str:
    """Return a command or a path without any message or here-document's body.

    The arguments of other tools, which are in JSON, are dropped altogether.
    """
    if text.startswith('{"'):
        return ""
    command, heredoc, rest = without_messages(text).partition("<<")
    return command + heredoc + rest.partition("\n")[0]
