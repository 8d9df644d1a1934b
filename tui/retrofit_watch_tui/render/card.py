"""One card: the lesson, what happened, what the skill says, what to change, and then the rest."""

import os

from textual.content import Content

from retrofit_watch.rules.failures import causes
from retrofit_watch.runs.card import MAX_TEXT, Card, CardKind, FixKind, Reason
from retrofit_watch.skills.source import KIT
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.transcript.failures import Cause, FailedResult
from retrofit_watch.triage.reports import card_words, lesson_words
from retrofit_watch_tui.external.surroundings import Surroundings
from retrofit_watch_tui.render import memory
from retrofit_watch_tui.render.text import (
    BLANK,
    ERROR,
    MUTED,
    SUCCESS,
    WARNING,
    Block,
    Paragraph,
    heading,
    highlighted,
    indented,
    line,
)
from retrofit_watch_tui.tabs.entry import headline
from retrofit_watch_tui.tabs.memory import Standing
from retrofit_watch_tui.tabs.tab import CardView

MAX_INPUT = 300
MAX_RETRY = 1500
MAX_QUOTED_INPUT = 120  # where a model has picked out the words that matter
LINES_AROUND_SUMMARY = 2
MAX_NEIGHBOUR = 160  # a longer one is data, and would push the error out of sight
BY_THE_MODEL = "says the model"


def draw(
    view: CardView, position: str, standing: Standing | None, context: Surroundings | None
) -> Block:
    card = view.told
    if context and context.entry_id != view.entry_state.entry.id:
        context = None
    lesson = Content.styled(lesson_words.sentence(card), MUTED if card.is_far else "bold")
    lesson += Content.styled(f" ({BY_THE_MODEL})" * card.is_finding, MUTED)
    block = [Paragraph(lesson, position and f"{position} ")]
    block += memory.standing(standing) if standing else []
    happened = [line(_call(card, view), lead=_prompt(card))] * bool(card.input)
    block += [BLANK, heading("What happened", _place(view))]
    block += indented(happened + _what_happened(card))
    if not card.is_far:
        block += [*_what_the_skill_says(view, context), *_what_to_change(view)]
    doubt = not (card.is_tied or card.is_far) and f"{card_words.why(card)}."
    owner = view.names_its_skill and f"In {view.card.skill.label}"
    rest = (doubt, owner, "A fork's copy" * card.is_copy, *view.captions)
    notes = [line(each, MUTED) for each in rest if each]
    return [*block, BLANK, *notes] if notes else block


def retry(prompt: str) -> Block:
    return [
        heading("The phase was retried with", ""),
        *indented([line(clip(prompt, MAX_RETRY), lead="> ")]),
    ]


def _place(view: CardView) -> str:
    session, card = view.entry_state.session, view.card
    is_in_main_file = session is None or card.file == session.transcript
    times = f"{view.times} times, " * (view.times > 1)
    can_open = not (view.entry_state.is_gone or view.entry_state.entry.origin or card.is_orphan)
    return f"{times}{'' if is_in_main_file else 'subagent '}line {card.line}{' (enter)' * can_open}"


def _call(card: Card, view: CardView) -> str:
    call = _shortened(card.input, view)
    if not card.is_finding or len(call) <= MAX_QUOTED_INPUT:
        return call
    is_quoted = card.quote and card.quote in one_line(card.input, MAX_TEXT)
    return f"… {card.quote} …" if is_quoted else clip(one_line(call, MAX_INPUT), MAX_QUOTED_INPUT)


def _what_happened(card: Card) -> Block:
    if card.is_finding:
        return _what_the_model_quoted(card)
    if card.kind is CardKind.NARRATION:
        return [line(headline(card), "italic")]
    if card.kind in (CardKind.CORRECTION, CardKind.OBJECTION, CardKind.FOLLOW_UP):
        return [line(clip(card.text, MAX_RETRY if card.reason is Reason.RETRY else 600), lead="> ")]
    if card.kind in (CardKind.INTERRUPT, CardKind.DEPARTURE):
        return [line(card.summary)]
    failure = FailedResult(card.text)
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
    return shown + _more(failure.output.count("\n") + 1 - len(shown))


def _what_the_model_quoted(card: Card) -> Block:
    """Where that is the call, what came of it follows."""
    if not card.tool or (card.quote and card.quote in one_line(card.text, MAX_TEXT)):
        return [line(card.quote, ERROR, "" if card.tool else "> ")] * bool(card.quote)
    output = [each for each in card.text.split("\n") if each.strip()] or ["(no output)"]
    call = [line(card.quote, lead=_prompt(card))] * (not card.input)
    shown = [line(clip(each, MAX_NEIGHBOUR), MUTED) for each in output[:LINES_AROUND_SUMMARY]]
    return [*call, *shown, *_more(len(output) - len(shown))]


def _more(lines: int) -> Block:
    return [line(f"({count(lines, 'more line')})", MUTED)] * (lines > 0)


def _what_the_skill_says(view: CardView, context: Surroundings | None) -> Block:
    """The blamed line, and whether the skill has changed since."""
    blame, block = view.told.blame, []
    today = context.skills.get(view.card.skill) if context else None
    if blame:
        number = context.blamed_lines.get(blame.text) if context else None
        is_gone = bool(today) and number is None
        place = blame.file + f":{number}" * bool(number)
        block += [heading(f"The {view.card.skill.kind} {'said' if is_gone else 'says'}", place)]
        block += indented([line(blame.text)])
        if context and not (today or number):
            block += indented([line("This file is not on this machine.", MUTED)])
        elif today and today.is_installed_copy:
            block += indented([line("This is an installed copy.", MUTED)])
    if today and today.has_changed and view.card.skill.kind != KIT:  # a kit changes every day
        block.append(line(f"The {view.card.skill.kind} has changed since (c)", f"bold {WARNING}"))
        block += indented([line(change) for change in today.changes])
    return block


def _what_to_change(view: CardView) -> Block:
    card, fix, pattern = view.told, view.told.fix, view.pattern
    is_mended = pattern and pattern.mend and not pattern.returns
    body, source = [line(card.advice)] * bool(card.advice), BY_THE_MODEL * bool(card.advice)
    if fix and fix.how is FixKind.CHANGED and fix.input:
        passed = f"{'may have worked' if fix.is_probable else 'worked'} at line {fix.line}"
        body += [line(f"This {passed}:", MUTED)] * bool(body)
        before, after = (_shortened(text, view) for text in (card.input, fix.input))
        body.append(Paragraph(highlighted(before, after, SUCCESS), _prompt(card)))
        source = source or passed
    elif fix:
        body.append(line(f"{card_words.fix(card)}.", MUTED))
    elif card.kind is CardKind.FOLLOW_UP and not is_mended:
        way = "F files it; there, p drafts an edit" if card.skill.kit else "p drafts the edit"
        way = "F files it" if card.skill.kind == KIT else way
        body.append(line(f"Make it a step of the {card.skill.kind}. {way}."))
    elif card.is_tied and not (body or is_mended or (pattern and pattern.is_filed)):
        way = "F files it" if card.skill.owning_kit and not card.blame else "p drafts an edit"
        body.append(line(f"This run found no fix. {way}.", MUTED))
    title = "What helped" if is_mended else "What to change"
    return [heading(title, source), *indented(body)] if body else []


def _shortened(text: str, view: CardView) -> str:
    if not view.card.is_of_a_command:
        inside = (
            safe_line(view.entry_state.session.cwd if view.entry_state.session else "", 1000)
            + os.sep
        )
        text = paths.abbreviate(text.removeprefix(inside) if len(inside) > 1 else text)
    elif len(text) > MAX_INPUT // 2:  # a long message would push the error out of sight
        text = shell_words.without_messages(text)
    lines = text.split("\n")
    return clip("\n".join([*lines[:4], "[…]"] if len(lines) > 5 else lines), MAX_INPUT)


def _prompt(card: Card) -> str:
    return "$ " if card.is_of_a_command else f"{card.tool} " if card.tool else ""
