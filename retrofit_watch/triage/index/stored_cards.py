"""What of a card may be stored, and how a stored one is brought up to today's rules."""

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
    """The card without anything that the assistant wrote in sentences; itself, if it has none."""
    text, summary = card.text, card.summary
    if card.kind is CardKind.NARRATION:
        text = summary = card.quote
    elif card.tool and not card.is_of_a_command:
        text = text.partition("\n")[0]  # it can echo its input, or a subagent's report
    if card.input and summary.startswith(("`", "refused `")):  # it quotes the command
        short, bare = (f"`{one_line(each, 80)}`" for each in (card.input, _bare(card.input)))
        summary = summary.replace(short, bare)
    return _with_inputs(card, _bare, text, summary)


def texts_of(card: Card) -> list[str]:
    return [card.input, card.text, card.fix.input if card.fix else ""]


def withheld(card: Card) -> tuple[Card, list[str]]:
    """Take the values out of a card whose call deals in secrets. Return them too."""
    text, values = card.text, list[str]()
    if by_call.deals_in_secrets(card.input, card.is_of_a_command):
        text, values = withholding.withhold_output(card.text, card.input)
    command, written = withholding.withhold_in_command(card.input)
    summary, quote = hide(card.summary, values), hide(card.quote, values)
    return replace(card, input=command, text=text, summary=summary, quote=quote), values + written


def redone(kept: Card, mask: Callable[[str], str]) -> Card:
    """Masked and summed up anew, from what was kept of it."""
    from retrofit_watch.rules.failures import causes

    def hidden(text: str) -> str:
        return shorten_ids(mask(text))

    card = _with_inputs(kept, hidden, hidden(kept.text), hidden(kept.summary))
    cause, summary, blame, failure = card.cause, card.summary, card.blame, FailedResult(card.text)
    if blame:
        text = mask(blame.text)
        blame = replace(blame, text=text, values=tuple(v for v in blame.values if v in text))
    card = replace(card, blame=blame, quote=hidden(card.quote), advice=hidden(card.advice))
    if card.is_finding:
        return card
    card = replace(card, is_outdated=True)
    if card.text == card.quote:  # too little was kept
        return card
    # Only a command's own output is kept whole, and a silent one is named by its input.
    if card.is_of_a_command and failure.status is not None and failure.output.strip():
        cause, summary = causes.diagnose(failure, f"`{one_line(card.input, 80)}`")
        summary = one_line(summary)
    mark = fingerprint(card.skill, cause, summary, card.tool, card.input)
    return replace(card, cause=cause, summary=summary, fingerprint=mark)


def _with_inputs(card: Card, change: Callable[[str], str], text: str, summary: str) -> Card:
    fix, command = card.fix and replace(card.fix, input=change(card.fix.input)), change(card.input)
    if (command, fix, text, summary) == (card.input, card.fix, card.text, card.summary):
        return card
    return replace(card, input=command, fix=fix, text=text, summary=summary)


def _bare(text: str) -> str:
    """A command or a path. Not other tools' arguments, a here-document or a message."""
    if text.startswith('{"'):
        return ""
    command, heredoc, rest = without_messages(text).partition("<<")
    return command + heredoc + rest.partition("\n")[0]
