"""Lays out a card: the lesson, what happened, what the skill says, and what to change."""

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
from retrofit_watch_tui.external.repo_facts import RepoFacts
from retrofit_watch_tui.render import pattern_history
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
from retrofit_watch_tui.tabs.entry_display import headline
from retrofit_watch_tui.tabs.pattern_history import StatusSummary
from retrofit_watch_tui.tabs.tab import CardView

MAX_INPUT = 300
MAX_RETRY = 1500
MAX_QUOTED_INPUT = 120  # the limit where a model has picked out the words that matter
LINES_AROUND_SUMMARY = 2
MAX_NEIGHBOUR = 160  # a longer line of output is data, and would push the error out of sight
BY_THE_MODEL = "says the model"


def card_block(
    view: CardView, position: str, status: StatusSummary | None, facts: RepoFacts | None
) -> Block:
    """Lay out a whole card. `position` is its place among the row's cards, such as `2/5`."""
    card = view.told
    if facts and facts.entry_id != view.entry_state.entry.id:
        facts = None
    lesson = Content.styled(lesson_words.describe_lesson(card), MUTED if card.is_far else "bold")
    if card.is_finding:
        lesson += Content.styled(f" ({BY_THE_MODEL})", MUTED)
    block = [Paragraph(lesson, f"{position} " if position else "")]
    if status:
        block += pattern_history.status_block(status)

    block += [BLANK, heading("What happened", _transcript_place(view))]
    if card.input:
        block += indented([line(_call_text(card, view), lead=_call_prefix(card))])
    block += indented(_what_happened(card))
    if not card.is_far:
        block += _what_the_skill_says(view, facts)
        block += _what_to_change(view)

    notes = []
    if not (card.is_tied or card.is_far):
        notes.append(f"{card_words.explain_fault(card)}.")
    if view.names_its_skill:
        notes.append(f"In {view.card.skill.label}")
    if card.is_copy:
        notes.append("A fork's copy")
    notes += [caption for caption in view.captions if caption]
    if notes:
        block.append(BLANK)
        block += [line(note, MUTED) for note in notes]
    return block


def retry_block(prompt: str) -> Block:
    """Lay out the prompt that a phase was retried with."""
    return [
        heading("The phase was retried with", ""),
        *indented([line(clip(prompt, MAX_RETRY), lead="> ")]),
    ]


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


def _call_text(card: Card, view: CardView) -> str:
    """Return the card's tool call, shortened. A finding's long call gives way to its quote."""
    call = _shorten_input(card.input, view)
    if not card.is_finding or len(call) <= MAX_QUOTED_INPUT:
        return call
    is_quoted = card.quote and card.quote in one_line(card.input, MAX_TEXT)
    return f"… {card.quote} …" if is_quoted else clip(one_line(call, MAX_INPUT), MAX_QUOTED_INPUT)


def _what_happened(card: Card) -> Block:
    """Lay out what was said or, for a failed call, its error with the lines around it."""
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
    error_index = next(
        (index for index, text in enumerate(output) if card.summary in one_line(text)), None
    )
    if error_index is None or failure.cause:
        return [line(card.summary, "" if card.noise or card.cause is Cause.REFUSED else ERROR)]
    first = max(0, error_index - LINES_AROUND_SUMMARY)
    last = error_index + LINES_AROUND_SUMMARY
    shown = [
        line(clip(text, 300), ERROR if index == error_index else MUTED)
        for index, text in enumerate(output[first : last + 1], first)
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
    call = [] if card.input else [line(card.quote, lead=_call_prefix(card))]
    shown = [line(clip(text, MAX_NEIGHBOUR), MUTED) for text in output[:LINES_AROUND_SUMMARY]]
    return [*call, *shown, *_more_lines(len(output) - len(shown))]


def _more_lines(hidden: int) -> Block:
    """Say how many lines were left out, if any were."""
    return [line(f"({count(hidden, 'more line')})", MUTED)] if hidden > 0 else []


def _what_the_skill_says(view: CardView, facts: RepoFacts | None) -> Block:
    """Lay out the blamed line, and how the skill has changed since the session."""
    blame = view.told.blame
    block = []
    today = facts.skills.get(view.card.skill) if facts else None
    if blame:
        number = facts.blamed_lines.get(blame.text) if facts else None
        is_gone = bool(today) and number is None
        place = f"{blame.file}:{number}" if number else blame.file
        block += [heading(f"The {view.card.skill.noun} {'said' if is_gone else 'says'}", place)]
        block += indented([line(blame.text)])
        if facts and not (today or number):
            block += indented([line("This file is not on this machine.", MUTED)])
        elif today and today.is_installed_copy:
            block += indented([line("This is an installed copy.", MUTED)])
    if today and today.has_changed and view.card.skill.kind != KIT:  # a kit changes every day
        block.append(line(f"The {view.card.skill.noun} has changed since (c)", f"bold {WARNING}"))
        block += indented([line(change) for change in today.changes])
    return block


def _what_to_change(view: CardView) -> Block:
    """Lay out the model's advice and the fix that the run found, or else the key to press."""
    card = view.told
    fix = card.fix
    pattern = view.pattern
    is_mended = pattern and pattern.mend and not pattern.returns
    body = [line(card.advice)] if card.advice else []
    source = BY_THE_MODEL if card.advice else ""
    if fix and fix.how is FixKind.CHANGED and fix.input:
        passed = f"{'may have worked' if fix.is_probable else 'worked'} at line {fix.line}"
        if body:
            body.append(line(f"This {passed}:", MUTED))
        before = _shorten_input(card.input, view)
        after = _shorten_input(fix.input, view)
        body.append(Paragraph(highlighted(before, after, SUCCESS), _call_prefix(card)))
        source = source or passed
    elif fix:
        body.append(line(f"{card_words.describe_fix(card)}.", MUTED))
    elif card.kind is CardKind.FOLLOW_UP and not is_mended:
        if card.skill.kind == KIT:
            way = "F files it"
        elif card.skill.kit:
            way = "F files it; there, p drafts an edit"
        else:
            way = "p drafts the edit"
        body.append(line(f"Make it a step of the {card.skill.noun}. {way}."))
    elif (card.is_tied or card.skill.is_instructions) and not (
        body or is_mended or (pattern and pattern.is_filed)
    ):
        way = "F files it" if card.skill.owning_kit and not card.blame else "p drafts an edit"
        body.append(line(f"This run found no fix. {way}.", MUTED))
    title = "What helped" if is_mended else "What to change"
    return [heading(title, source), *indented(body)] if body else []


def _shorten_input(text: str, view: CardView) -> str:
    """Shorten a call's input: make a path relative, drop long messages, and cut the rest."""
    if not view.card.is_of_a_command:
        session = view.entry_state.session
        if cwd := safe_line(session.cwd if session else "", 1000):
            text = text.removeprefix(cwd + os.sep)
        text = paths.abbreviate(text)
    elif len(text) > MAX_INPUT // 2:  # a long message would push the error out of sight
        text = shell_words.without_messages(text)
    lines = text.split("\n")
    return clip("\n".join([*lines[:4], "[…]"] if len(lines) > 5 else lines), MAX_INPUT)


def _call_prefix(card: Card) -> str:
    """Return what goes before a call: `$` for a command, and otherwise the tool's name."""
    if card.is_of_a_command:
        return "$ "
    return f"{card.tool} " if card.tool else ""
