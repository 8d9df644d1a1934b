"""Lays out a card: the lesson, what the skill says, what to change, and what happened.

The first three fit a pane of 80x24 without scrolling, so each of their texts has a limit in lines.
"""

from dataclasses import replace

from textual.content import Content

from retrofit_watch.runs.card import Card, CardKind, Reason
from retrofit_watch.skills.source import KIT
from retrofit_watch.text.masking import clip, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.reports import card_words, edit_words, lesson_words
from retrofit_watch_tui.external.pattern_facts import PatternFacts
from retrofit_watch_tui.external.repo_facts import RepoFacts
from retrofit_watch_tui.render import call_text, card_evidence, pattern_history
from retrofit_watch_tui.render.card_evidence import MAX_RETRY
from retrofit_watch_tui.render.text import (
    BLANK,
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
from retrofit_watch_tui.tabs.pattern_history import StatusSummary
from retrofit_watch_tui.tabs.tab import CardView

LESSON_LINES = 5
QUOTED_LINES = 3  # for the skill's line, and for the call that worked
BY_THE_MODEL = "says the model"


def card_block(
    view: CardView, position: str, status: StatusSummary | None, facts: RepoFacts | None
) -> Block:
    """Lay out a whole card. `position` is its place among the row's cards, such as `2/5`."""
    card = view.told
    of_its_pattern = facts.of_pattern if facts else None
    if of_its_pattern and not (view.pattern and view.pattern.id == of_its_pattern.pattern_id):
        of_its_pattern = None
    if facts and facts.entry_id != view.entry_state.entry.id:
        facts = None
    block = [_lesson(card, position)]
    other_lines = _other_lines(of_its_pattern) if status else []
    if status and of_its_pattern and of_its_pattern.ignored:
        block.append(line(of_its_pattern.ignored))
    if status:
        block += pattern_history.status_block(status)
    if view.is_mended:  # no mend may be called holding without these
        block += other_lines
    edit = of_its_pattern.edit if of_its_pattern and status else ""
    advice = _what_the_skill_says(view, facts) + _what_to_change(view, edit)
    if advice and not card.is_far:
        block += [BLANK, *advice]
    if not view.is_mended:
        block += other_lines
    block += [BLANK, *card_evidence.block(view, of_its_pattern.answers if of_its_pattern else [])]
    if edit:
        block += _what_worked(view)
    if status:
        block += card_evidence.other_sessions(view)
    block += _changes_since(view, facts)

    notes = [f"In all, it {status.lost}."] if status and status.lost else []
    if not (card.is_tied or card.is_far or _lacks_a_line(card)):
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


def _lesson(card: Card, position: str) -> Paragraph:
    """Lay out the sentence that says what a card teaches. A model's is whole, and marked."""
    lesson = Content.styled(lesson_words.describe_lesson(card), MUTED if card.is_far else "bold")
    lead = f"{position} " if position else ""
    if card.is_finding:
        return Paragraph(lesson + Content.styled(f" ({BY_THE_MODEL})", MUTED), lead)
    return Paragraph(lesson, lead, max_lines=LESSON_LINES)


def _other_lines(facts: PatternFacts | None) -> Block:
    """Name the other lines that have the words that failed."""
    if not (facts and facts.other_lines):
        return []
    title = f"Also on {count(len(facts.other_lines), 'other line')}"
    words = safe_line(", ".join(dict.fromkeys(each.words for each in facts.other_lines)))
    places = Content.assemble((f"`{words}` in ", MUTED), edit_words.list_places(facts.other_lines))
    return [line(title, f"bold {WARNING}"), *indented([Paragraph(places)])]


def _what_the_skill_says(view: CardView, facts: RepoFacts | None) -> Block:
    """Lay out the blamed line, with the words that failed in sight."""
    blame = view.told.blame
    if blame is None:
        return []
    today = facts.skills.get(view.card.skill) if facts else None
    number = facts.blamed_lines.get(blame.text) if facts else None
    verb = "said" if today and number is None else "says"
    place = f"{blame.file}:{number}" if number else blame.file
    focus = failing_words.find_in_blamed_line(view.told)
    body = [Paragraph(Content(blame.text), max_lines=QUOTED_LINES, focus=focus)]
    if facts and not (today or number):
        body.append(line("This file is not on this machine.", MUTED))
    elif today and today.is_installed_copy:
        body.append(line("This is an installed copy.", MUTED))
    return [heading(f"The {view.card.skill.noun} {verb}", place), *indented(body)]


def _changes_since(view: CardView, facts: RepoFacts | None) -> Block:
    """List the changes to the skill since the session. A kit's are left out, as it has many."""
    skill, blame = view.card.skill, view.told.blame
    today = facts.skills.get(skill) if facts and not view.card.is_far else None
    if not (facts and today and today.has_changed) or skill.kind == KIT:
        return []
    if blame and facts.blamed_lines.get(blame.text):
        return [line(f"The {skill.noun} has changed since (c), but not this line.", MUTED)]
    changes = [replace(line(change), max_lines=1) for change in today.changes]
    return [heading(f"The {skill.noun} has changed since (c)"), *indented(changes)]


def _what_to_change(view: CardView, edit: str) -> Block:
    """Lay out the edit that is ready, or the model's advice and the run's fix, or else a key."""
    card = view.told
    if edit:
        return [heading("What to change", "p shows the diff"), *indented([line(edit)])]
    block = []
    if card.advice:
        title = "What helped" if view.is_mended else "What to change"
        block += [heading(title, BY_THE_MODEL), *indented([line(card.advice)])]
    block += _what_worked(view)
    is_settled = view.is_mended or (view.pattern and view.pattern.is_filed)
    if is_settled or card.advice or (block and not _lacks_a_line(card)):
        return block
    if next_step := _suggest_next_step(card):
        return [heading("What to change"), *indented([line(next_step)]), *block]
    return block


def _lacks_a_line(card: Card) -> bool:
    """Tell whether a card is of something that the skill does not say, rather than says wrongly."""
    return card.kind is CardKind.FOLLOW_UP or card.reason is Reason.MISSING_LINE


def _what_worked(view: CardView) -> Block:
    """Lay out the later call that passed, with what was new in it marked."""
    card = view.told
    fix = card.fix
    if fix is None:
        return []
    title = heading(
        "What may have worked" if fix.is_probable else "What worked",
        f"{count(fix.calls, 'call')} later" if fix.calls else "",
    )
    lead = call_text.prefix(card)
    before, after = call_text.shorten_both(card.input, fix.input, view)
    if fix.remedy:
        remedy = Content.styled(call_text.shorten_remedy(fix.remedy, view), f"bold {SUCCESS}")
        body = [
            Paragraph(remedy, "$ ", max_lines=QUOTED_LINES),
            line("and then the same call", MUTED),
        ]
    elif not card.was_reworded:
        body = [line(f"{card_words.PASSES[fix.how]}.", MUTED)]
    elif before == after:
        body = [line("The same call, with another text in it.", MUTED)]
    else:
        new_words = [word for word in after.split() if word not in before.split()]
        text = highlighted(before, after, SUCCESS)
        body = [Paragraph(text, lead, max_lines=QUOTED_LINES, focus="".join(new_words[:1]))]
    return [title, *indented(body)]


def _suggest_next_step(card: Card) -> str:
    """Say what the skill lacks, and which key deals with it; empty if it may lack nothing."""
    skill = card.skill
    if card.kind is CardKind.FOLLOW_UP:
        if skill.kind == KIT:
            way = "F files it"
        elif skill.kit:
            way = "F files it; there, p drafts an edit"
        else:
            way = "p drafts the edit"
        return f"Make it a step of the {skill.noun}. {way}."
    if card.reason is Reason.MISSING_LINE:
        if card.cause is Cause.BLOCKED_BY_HOOK:
            return "Give the agent this rule in CLAUDE.md (p), or mend the hook."
        return "Nothing that the agent loads tells it. p drafts a line for CLAUDE.md."
    if not card.is_tied:
        return ""
    way = "F files it" if skill.owning_kit and not card.blame else "p drafts an edit"
    return f"This run found no fix. {way}."
