"""Strips a card of what may not be stored, and brings a stored card up to today's rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.runs.card import Card, CardKind, fingerprint
from retrofit_watch.text import withholding
from retrofit_watch.text.masking import hide, one_line, shorten_ids
from retrofit_watch.text.secrets import by_call
from retrofit_watch.text.shell_words import without_messages
from retrofit_watch.transcript.failures import FailedResult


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
    return _replace_texts(card, _strip_input, text, summary)


def texts_of(card: Card) -> list[str]:
    """List a card's input, its text, and the commands of its fix."""
    return [card.input, card.text, *([card.fix.input, card.fix.remedy] if card.fix else [])]


def withhold_secrets(card: Card) -> tuple[Card, list[str]]:
    """Return the card without the secret values that its call read or wrote, and those values."""
    text = card.text
    printed: list[str] = []
    if by_call.deals_in_secrets(card.input, card.is_of_a_command):
        text, printed = withholding.withhold_output(card.text, card.input)
    command, written = withholding.withhold_in_command(card.input)
    summary = hide(card.summary, printed)
    quote = hide(card.quote, printed)
    return replace(card, input=command, text=text, summary=summary, quote=quote), printed + written


def redo_card(stored: Card, mask: Callable[[str], str]) -> Card:
    """Mask a stored card again, and redo its summary and fingerprint if enough text was kept."""
    from retrofit_watch.rules.failures import causes

    def redact(text: str) -> str:
        return shorten_ids(mask(text))

    card = _replace_texts(stored, redact, redact(stored.text), redact(stored.summary))
    blame = card.blame
    if blame:
        text = mask(blame.text)
        values = tuple(value for value in blame.values if value in text)
        blame = replace(blame, text=text, values=values)
    card = replace(
        card,
        blame=blame,
        quote=redact(card.quote),
        advice=redact(card.advice),
        failed_part=redact(card.failed_part),
    )
    if card.is_finding:
        return card
    card = replace(card, is_outdated=True)
    if card.text == card.quote:  # too little was kept to diagnose it again
        return card
    cause, summary = card.cause, card.summary
    failure = FailedResult(card.text)
    # Only a command's output is kept whole, and a silent command is named by its input.
    if card.is_of_a_command and failure.status is not None and failure.output.strip():
        cause, summary = causes.diagnose(failure, f"`{one_line(card.input, 80)}`")
        summary = one_line(summary)
    new_fingerprint = fingerprint(card.skill, cause, summary, card.tool, card.input)
    return replace(card, cause=cause, summary=summary, fingerprint=new_fingerprint)


def _replace_texts(card: Card, change_input: Callable[[str], str], text: str, summary: str) -> Card:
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
