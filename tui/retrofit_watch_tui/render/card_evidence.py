"""Lays out what happened on a card: the call and its error, or the words that were said."""

from collections.abc import Sequence
from dataclasses import replace

from retrofit_watch.rules.failures import causes
from retrofit_watch.runs.answers import Answer
from retrofit_watch.runs.card import MAX_TEXT, Card, CardKind, Reason
from retrofit_watch.text.masking import clip, one_line
from retrofit_watch.text.plurals import count
from retrofit_watch.transcript.failures import Cause, FailedResult
from retrofit_watch.triage.reports import lesson_words, what_requests_uncovered
from retrofit_watch_tui.render import call_text
from retrofit_watch_tui.render.text import BLANK, ERROR, MUTED, Block, heading, indented, line
from retrofit_watch_tui.tabs.tab import CardView

MAX_RETRY = 1500
MAX_QUOTED_INPUT = 120  # the limit where a model has picked out the words that matter
LINES_AROUND_SUMMARY = 2
MAX_NEIGHBOUR = 160  # a longer line of output is data, and would push the error out of sight
MAX_HOOK_LINES = 6
MAX_OTHER_CALLS = 3
MAX_ANSWERS = 3
ANSWER_LINES = 6


def block(view: CardView, answers: Sequence[Answer]) -> Block:
    """Lay out a card's event or, for a repeated request, the `answers` that it got."""
    card = view.told
    if answers:
        summary = what_requests_uncovered.describe_yield(answers)
        title = heading("What it uncovered" if summary else "What followed", "says Claude (enter)")
        return [title, *indented([line(summary)] if summary else []), *indented(_answers(answers))]
    body = [line(_call(card, view), lead=call_text.prefix(card))] if card.input else []
    if rule_card := view.rule_card_behind_finding:
        body += _what_happened(rule_card)
        if card.quote and card.quote not in rule_card.summary:
            body.append(line(f"The model points to: {card.quote}", "italic"))
    else:
        body += _what_happened(card)
    return [heading("What happened", _transcript_place(view)), *indented(body)]


def other_sessions(view: CardView) -> Block:
    """Lay out the failed call of a few more sessions, since no line shows that they are alike."""
    pattern = view.pattern
    if pattern is None or pattern.trail or not view.card.is_of_a_command:
        return []
    others = [cards[0] for cards in pattern.sessions[: 4 * MAX_OTHER_CALLS]]
    texts = dict.fromkeys(_tell_apart(card, view.card) for card in others if card.is_of_a_command)
    texts.pop(_tell_apart(view.card, view.card), None)
    shown = []
    for text in list(texts)[:MAX_OTHER_CALLS]:
        flags = [word for word in text.split() if word.startswith("--")]
        shown.append(replace(line(text), max_lines=3, focus="".join(flags[:1])))
    return [heading("In other sessions"), *indented(shown)] if shown else []


def _tell_apart(card: Card, example: Card) -> str:
    """Return what a hook said of this card and not of the example, or else the card's command."""
    if card.cause is Cause.BLOCKED_BY_HOOK:
        for text in FailedResult(card.text).message.split("\n")[1:]:
            if text.strip() not in example.text:
                return text.strip()
    return f"$ {call_text.from_failed_part(card)}"


def _answers(answers: Sequence[Answer]) -> Block:
    """Lay out the start of each reply, and what the agent then did."""
    body: Block = []
    for answer in list(dict.fromkeys(answers))[:MAX_ANSWERS]:
        reply = line(what_requests_uncovered.flatten_reply(answer), "italic", "> ")
        body += [BLANK] if body else []
        body.append(replace(reply, max_lines=ANSWER_LINES))
        if work := what_requests_uncovered.describe_work(answer):
            body.append(replace(line(work, MUTED), max_lines=3))
    return body


def _transcript_place(view: CardView) -> str:
    """Say how often the card's event happened, and at which line of the transcript."""
    card = view.card
    session = view.entry_state.session
    place = f"line {card.line}"
    if session is not None and card.file != session.transcript:
        place = f"subagent {place}"
    if view.times > 1:
        place = f"{view.times} times, {place}"
    can_open = not (view.entry_state.is_gone or view.entry_state.entry.origin or card.is_orphan)
    return f"{place} (enter)" if can_open else place


def _call(card: Card, view: CardView) -> str:
    """Return the card's tool call, shortened. A finding's long call gives way to its quote."""
    call = call_text.shorten_both(card.input, card.input, view)[0]
    if not card.is_finding or len(call) <= MAX_QUOTED_INPUT:
        return call
    is_quoted = card.quote and card.quote in one_line(card.input, MAX_TEXT)
    return (
        f"… {card.quote} …"
        if is_quoted
        else clip(one_line(call, call_text.MAX_CHARS), MAX_QUOTED_INPUT)
    )


def _what_happened(card: Card) -> Block:
    """Lay out what was said or, for a failed call, its error with the lines around it."""
    if card.is_finding:
        return _what_the_model_quoted(card)
    if card.kind is CardKind.NARRATION:
        return [line(lesson_words.headline(card), "italic")]
    if card.kind in (CardKind.CORRECTION, CardKind.OBJECTION, CardKind.FOLLOW_UP):
        return [line(clip(card.text, MAX_RETRY if card.reason is Reason.RETRY else 600), lead="> ")]
    if card.kind in (CardKind.INTERRUPT, CardKind.DEPARTURE):
        return [line(card.summary)]
    failure = FailedResult(card.text)
    if failure.cause is Cause.BLOCKED_BY_HOOK:  # its message is the rule that the agent broke
        first, *rest = [text for text in failure.message.split("\n") if text.strip()] or [""]
        shown = [line(clip(text.strip(), MAX_NEIGHBOUR), MUTED) for text in rest[:MAX_HOOK_LINES]]
        return [line(clip(first, 300), ERROR), *shown, *_more_lines(len(rest) - len(shown))]
    output = [
        text
        for text in failure.output.split("\n")
        if card.summary in text or not causes.is_banner(text)
    ]
    error_index = next(
        (index for index, text in enumerate(output) if card.summary in one_line(text)), None
    )
    if error_index is None or failure.cause:
        return [line(card.summary, "" if card.noise or card.cause is Cause.REFUSED else ERROR)]
    start = max(0, error_index - LINES_AROUND_SUMMARY)
    last = error_index + LINES_AROUND_SUMMARY
    shown = [
        line(clip(text, 300), ERROR if index == error_index else MUTED)
        for index, text in enumerate(output[start : last + 1], start)
        if index == error_index or len(text) <= MAX_NEIGHBOUR
    ]
    return shown + _more_lines(failure.output.count("\n") + 1 - len(shown))


def _what_the_model_quoted(card: Card) -> Block:
    """Lay out a finding's quote. If it quotes a call, show the start of that call's output."""
    if not card.tool:
        return [line(card.quote, ERROR, "> ")] if card.quote else []
    if card.quote and card.quote in one_line(card.text, MAX_TEXT):
        return [line(card.quote, ERROR)]
    output = [text for text in card.text.split("\n") if text.strip()] or ["(no output)"]
    call = [] if card.input else [line(card.quote, lead=call_text.prefix(card))]
    shown = [line(clip(text, MAX_NEIGHBOUR), MUTED) for text in output[:LINES_AROUND_SUMMARY]]
    return [*call, *shown, *_more_lines(len(output) - len(shown))]


def _more_lines(hidden: int) -> Block:
    """Say how many lines were left out, if any were."""
    return [line(f"({count(hidden, 'more line')})", MUTED)] if hidden > 0 else []
