"""One card, laid out to answer "is there a lesson here?"."""

import os

from textual.content import Content

from retrofit_watch.rules.failures import causes
from retrofit_watch.runs.card import Card, How, Kind
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch.text.plurals import count, repeated
from retrofit_watch.transcript.failures import Cause, Failure
from retrofit_watch.triage.reports import card_words
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.render.text import (
    BLANK,
    ERROR,
    MUTED,
    SUCCESS,
    WARNING,
    Block,
    Paragraph,
    highlighted,
    line,
)
from retrofit_watch_tui.tabs.entry import headline
from retrofit_watch_tui.tabs.tab import CardView

MAX_INPUT = 300
LINES_AROUND_SUMMARY = 2
MAX_NEIGHBOUR = 160  # a longer one is data, and would push the error out of sight


def draw(view: CardView, position: str, context: Surroundings | None) -> Block:
    card = view.told
    place = f"{'transcript' if _is_in_main_file(view) else 'subagent'} line {card.line}"
    cause = repeated(card_words.cause(card), view.times)
    owner = view.card.skill.name if view.names_its_skill else ""
    details = " · ".join(filter(None, (owner, place, "a fork's copy" * card.is_copy)))
    heading = Content.assemble((cause, "bold"), (f" · {details}", MUTED))
    block = [Paragraph(heading, position and f"{position}  ")]
    block += [line(caption, MUTED) for caption in view.captions]
    if card.is_finding:
        block.append(line(card.summary, "bold"))
    if card.input:
        block.append(line(_shortened(card.input, view), lead=_prompt(card)))
    block += _what_happened(card)
    if context and context.entry_id != view.case.entry.id:
        context = None
    is_tied = card.is_tied
    why = line(card_words.why(card), "" if is_tied else MUTED)
    if card.is_far:
        return [*block, why]
    return [*block, BLANK, why, *_origin(view, context), *_advice(card), *_fix(view)]


def _what_happened(card: Card) -> Block:
    if card.is_finding:
        return [line(card.quote, ERROR, "" if card.tool else "> ")] if card.quote else []
    if card.kind is Kind.NARRATION:
        return [line(headline(card), "italic")]
    if card.kind in (Kind.CORRECTION, Kind.OBJECTION):
        return [line(clip(card.text, 600), lead="> ")]
    if card.kind in (Kind.INTERRUPT, Kind.DEPARTURE):
        return [line(card.summary)]
    failure = Failure(card.text)
    output = [
        text
        for text in failure.output.split("\n")
        if card.summary in text or not causes.is_banner(text)
    ]
    at = next((n for n, text in enumerate(output) if card.summary in one_line(text)), None)
    if at is None or failure.cause:
        return [line(card.summary, "" if card.noise or card.cause is Cause.REFUSED else ERROR)]
    first, last = max(0, at - LINES_AROUND_SUMMARY), at + LINES_AROUND_SUMMARY
    shown = [
        line(clip(text, 300), ERROR if n == at else MUTED)
        for n, text in enumerate(output[first : last + 1], first)
        if n == at or len(text) <= MAX_NEIGHBOUR
    ]
    if (hidden := failure.output.count("\n") + 1 - len(shown)) > 0:
        shown.append(line(f"({count(hidden, 'more line')}: enter)", MUTED))
    return shown


def _origin(view: CardView, context: Surroundings | None) -> Block:
    """The blamed line, and whether the skill has changed since."""
    card = view.told
    today = context.skills.get(view.card.skill) if context else None
    block = []
    if card.blame:
        number = context.blamed_lines.get(card.blame.text) if context else None
        if context is None:
            state = ""
        elif number is None:
            state = ", in a line now gone" if today else ", which is not on this machine"
        elif today and today.source.is_copy:
            state = ", an installed copy"
        else:
            state = (
                ", unchanged since"
                if today and today.commits == [] and not today.has_changed
                else ""
            )
        origin = f"From {card.blame.name}{f':{number}' if number else ''}"
        block += [
            Paragraph(Content.assemble((origin, "bold"), state)),
            line(card.blame.text, lead="  "),
        ]
    if today and today.has_changed:
        block.append(line("The skill changed since (c shows how)", f"bold {WARNING}"))
        block += [line(change, lead="  ") for change in today.changes]
    return block


def _advice(card: Card) -> Block:
    heading = Content.assemble(("What to change", "bold"), (", says the model", MUTED))
    return [Paragraph(heading), line(card.advice, lead="  ")] if card.advice else []


def _fix(view: CardView) -> Block:
    card, fix = view.told, view.told.fix
    if fix is None:
        return [line(card_words.fix(card), MUTED)] if card.tool else []
    what, comma, where = card_words.fix(card).partition(", ")
    block = [Paragraph(Content.assemble((what, "bold"), (comma + where, MUTED)))]
    if fix.how is How.CHANGED and fix.input:
        before, after = (_shortened(text, view) for text in (card.input, fix.input))
        block.append(Paragraph(highlighted(before, after, SUCCESS), _prompt(card)))
    return block


def _shortened(text: str, view: CardView) -> str:
    if not view.card.is_of_a_command:
        inside = safe_line(view.case.session.cwd if view.case.session else "", 1000) + os.sep
        text = paths.abbreviate(text.removeprefix(inside) if len(inside) > 1 else text)
    elif len(text) > MAX_INPUT // 2:  # a long message would push the error out of sight
        text = shell_words.without_messages(text)
    lines = text.split("\n")
    return clip("\n".join([*lines[:4], "[…]"] if len(lines) > 5 else lines), MAX_INPUT)


def _prompt(card: Card) -> str:
    return "$ " if card.is_of_a_command else f"{card.tool} " if card.tool else ""


def _is_in_main_file(view: CardView) -> bool:
    return view.case.session is None or view.card.file == view.case.session.transcript
