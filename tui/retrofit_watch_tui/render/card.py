"""One friction point, laid out to answer "is there a lesson here?"."""

import os

from textual.content import Content

from retrofit_watch.evidence import cards, causes, keeping
from retrofit_watch.evidence.model import How, Kind, Point, Relevance
from retrofit_watch.system import paths
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch.text.plurals import count, repeated
from retrofit_watch.transcript.failures import Cause, Failure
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
from retrofit_watch_tui.tabs.tab import Card

MAX_INPUT = 300
LINES_AROUND_SUMMARY = 2
MAX_NEIGHBOUR = 160  # a longer one is data, and would push the error out of sight


def draw(card: Card, position: str, context: Surroundings | None) -> Block:
    point = card.point
    place = f"{'transcript' if _is_in_main_file(card) else 'subagent'} line {point.line}"
    cause = repeated(cards.cause_of(point), card.times)
    owner = card.sighting.skill.name if card.names_its_skill else ""
    details = " · ".join(filter(None, (owner, place, "a fork's copy" * point.copied)))
    heading = Content.assemble((cause, "bold"), (f" · {details}", MUTED))
    block = [Paragraph(heading, position and f"{position}  ")]
    block += [line(caption, MUTED) for caption in card.captions]
    if point.input:
        block.append(line(_shortened(point.input, card), lead=_prompt(point)))
    block += _what_happened(point)
    if context and context.entry_id != card.case.entry.id:
        context = None
    is_tied = point.relevance is Relevance.TIED
    why = line(cards.why(point), "" if is_tied else MUTED)
    if point.relevance is Relevance.FAR:
        return [*block, why]
    return [*block, BLANK, why, *_origin(card, context), *_fix(card)]


def _what_happened(point: Point) -> Block:
    if point.kind is Kind.NARRATION:
        return [line(headline(point), "italic")]
    if point.kind in (Kind.CORRECTION, Kind.OBJECTION):
        return [line(clip(point.text, 600), lead="> ")]
    if point.kind in (Kind.INTERRUPT, Kind.DEPARTURE):
        return [line(point.summary)]
    failure = Failure(point.text)
    output = [
        text
        for text in failure.output.split("\n")
        if point.summary in text or not causes.is_banner(text)
    ]
    at = next((n for n, text in enumerate(output) if point.summary in one_line(text)), None)
    if at is None or failure.cause:
        return [line(point.summary, "" if point.noise or point.cause is Cause.REFUSED else ERROR)]
    first, last = max(0, at - LINES_AROUND_SUMMARY), at + LINES_AROUND_SUMMARY
    shown = [
        line(clip(text, 300), ERROR if n == at else MUTED)
        for n, text in enumerate(output[first : last + 1], first)
        if n == at or len(text) <= MAX_NEIGHBOUR
    ]
    if (hidden := failure.output.count("\n") + 1 - len(shown)) > 0:
        shown.append(line(f"({count(hidden, 'more line')}: enter)", MUTED))
    return shown


def _origin(card: Card, context: Surroundings | None) -> Block:
    """The blamed line, and whether the skill has changed since."""
    point = card.point
    today = context.skills.get(card.sighting.skill) if context else None
    block = []
    if point.blame:
        number = context.blamed_lines.get(point.blame.text) if context else None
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
        origin = f"From {point.blame.file}{f':{number}' if number else ''}"
        block += [
            Paragraph(Content.assemble((origin, "bold"), state)),
            line(point.blame.text, lead="  "),
        ]
    if today and today.has_changed:
        block.append(line("The skill changed since (c shows how)", f"bold {WARNING}"))
        block += [line(change, lead="  ") for change in today.changes]
    return block


def _fix(card: Card) -> Block:
    point, fix = card.point, card.point.fix
    if fix is None:
        return [line(cards.describe_fix(point), MUTED)] if point.tool else []
    what, comma, where = cards.describe_fix(point).partition(", ")
    block = [Paragraph(Content.assemble((what, "bold"), (comma + where, MUTED)))]
    if fix.how is How.CHANGED and fix.input:
        before, after = (_shortened(text, card) for text in (point.input or "", fix.input))
        if point.kind is Kind.DEPARTURE and point.blame:
            before = point.blame.text.replace("`", " ")
        block.append(Paragraph(highlighted(before, after, SUCCESS), _prompt(point)))
    return block


def _shortened(text: str, card: Card) -> str:
    if not card.point.is_of_a_command:
        inside = safe_line(card.case.reading.cwd if card.case.reading else "", 1000) + os.sep
        text = paths.abbreviate(text.removeprefix(inside) if len(inside) > 1 else text)
    elif len(text) > MAX_INPUT // 2:  # a long message would push the error out of sight
        text = keeping.without_messages(text)
    lines = text.split("\n")
    return clip("\n".join([*lines[:4], "[…]"] if len(lines) > 5 else lines), MAX_INPUT)


def _prompt(point: Point) -> str:
    return "$ " if point.is_of_a_command else f"{point.tool} " if point.tool else ""


def _is_in_main_file(card: Card) -> bool:
    return card.case.reading is None or card.point.file == card.case.reading.transcript
