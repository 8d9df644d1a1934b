"""Works out an entry's row and details, which the Queue and History tabs both show."""

import os

from retrofit_watch.runs.card import Card, group_by_event
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Status
from retrofit_watch.triage.reports import card_words, status_words
from retrofit_watch.triage.reports.lesson_words import headline
from retrofit_watch_tui.tabs import ages, expiry_warning, pattern_history, phase_labels
from retrofit_watch_tui.tabs.tab import CardView, RowDetails


def row_note(entry_state: EntryState, board: Board) -> str:
    """Return a row's second line: its best open card's headline, or why it has none."""
    if not entry_state.is_read:
        return "…"
    if entry_state.open:
        return headline(
            board.pattern_of[entry_state.open[0]].merge_for_display(entry_state.open[0])
        )
    if entry_state.is_partly_unread:
        return "transcript unreadable"
    if _review_found_nothing(entry_state):
        return "no lesson found"
    if entry_state.cards:
        return "noise only" if all(card.is_far for card in entry_state.cards) else "all decided"
    return "transcript gone" if entry_state.is_gone else "no problem found"


def row_marks(entry_state: EntryState, board: Board, now: float) -> str:
    """Return the marks at a row's end: how its phase ended, and a tick if it was reviewed."""
    marks = ", ".join(phase_labels.marks(entry_state.entry, board, now))
    return f"{marks} ✓".strip() if entry_state.is_reviewed else marks


def job_words(entry_state: EntryState) -> str:
    """Describe the session's job, or return nothing if the session is unread."""
    if entry_state.session is None:
        return ""
    return card_words.describe_job(entry_state.session.job)


def notable_status(entry_state: EntryState, board: Board) -> Status | None:
    """Return the best open card's status, if its pattern has been mended or filed."""
    if not entry_state.open:
        return None
    best_card = entry_state.open[0]
    pattern = board.pattern_of[best_card]
    return board.status_of(best_card) if pattern.mend or pattern.is_filed else None


def row_flag(entry_state: EntryState, board: Board, now: float) -> str:
    """Return a row's warning: a notable status, or else that its transcript will soon expire."""
    if status := notable_status(entry_state, board):
        return status_words.name_status(status)
    return expiry_warning.row_flag(entry_state, now)


def details(entry_state: EntryState, board: Board, now: float) -> RowDetails:
    """Return what the right pane shows for an entry.

    A pending entry shows its open cards. A finished entry's cards are all decided, so there only
    the noise is folded.
    """
    cards = [group[0] for group in group_by_event(entry_state.cards)]
    shown = entry_state.open
    if entry_state.entry.id not in board.pending:
        shown = board.best_first(card for card in cards if not board.is_noise(card))
    in_sight = set(shown)
    hidden = [card for card in cards if card not in in_sight]

    skills = {card.skill for card in entry_state.cards}
    title = _title(entry_state, board, now)
    # An entry with a kit's label does not say which of its files a card is about.
    names_skills = len(skills) > 1 or any(
        skill.label not in title for skill in skills if skill.kit or entry_state.also
    )

    def view(card: Card, times: int, captions: tuple[str, ...] = ()) -> CardView:
        return CardView(entry_state, card, times, captions, names_skills, board.pattern_of[card])

    folded = [
        view(card, times, _why_folded(card, board)) for card, times in card_words.collapse(hidden)
    ]
    noise = card_words.summarise_causes(card for card in hidden if card.is_far)
    other_reasons = dict.fromkeys(why for card_view in folded for why in card_view.captions)
    reasons = ", ".join(reason for reason in (noise, *other_reasons) if reason)

    patterns = list(dict.fromkeys(board.pattern_of[card] for card in shown))
    decisions = RetroTopic(entries=[entry_state.entry.id]).decisions(board)
    events = pattern_history.decision_events(decisions, now)
    for pattern in patterns:
        events += pattern_history.mend_events(pattern, now)
    return RowDetails(
        standing=pattern_history.status_summary(patterns[0], board) if patterns else None,
        timeline=pattern_history.sorted_by_time(events),
        title=title,
        retries=[retry.text for retry in board.phases.retries(entry_state.entry.session)],
        entry_states=[entry_state],
        job=job_words(entry_state),
        intro=_intro(entry_state, board),
        cards=[view(card, times) for card, times in card_words.collapse(shown)],
        folded=folded,
        fold_label=f"{len(hidden)} folded: {reasons} (f)",
        remarks=_remarks(entry_state, now),
    )


def _title(entry_state: EntryState, board: Board, now: float) -> str:
    """Return the pane's title: what ran, where and when."""
    what, _ = phase_labels.heading(entry_state.entry, board)
    caption = phase_labels.caption(entry_state.entry, board, now)
    return caption if what == phase_labels.name(entry_state.entry, board) else f"{what} · {caption}"


def _review_found_nothing(entry_state: EntryState) -> bool:
    """Tell whether the entry was reviewed, and has no finding and no card tied to a skill."""
    return entry_state.is_reviewed and not any(
        card.is_tied or card.is_finding for card in entry_state.cards
    )


def _why_folded(card: Card, board: Board) -> tuple[str, ...]:
    """Return the caption that says why a card is folded, if it needs one."""
    if card.is_far:
        return ()  # the card's own text says why
    if board.is_noise(card):
        return ("no lesson, says the review",)
    return ("muted" if board.pattern_of[card].mutes else "decided",)


def _intro(entry_state: EntryState, board: Board) -> list[str]:
    """Return the paragraphs above the cards, which say why there may be no lesson to show."""
    if not entry_state.is_read:
        return ["Reading the transcript…"]
    if entry_state.transcript and entry_state.transcript.trouble:
        return [
            "The transcript cannot be read.",
            entry_state.transcript.trouble.replace(os.path.expanduser("~") + os.sep, "~" + os.sep),
            "This entry may still hold a lesson. Mend that, and start again.",
        ]
    if _review_found_nothing(entry_state):
        return ["A model reviewed this run, and found no lesson."]
    if entry_state.cards:
        return ["Probably no lesson here."] if entry_state.is_hopeless else []
    if entry_state.entry.origin:
        return ["The import has no card for this entry."]
    if entry_state.is_gone:
        advice = "Claude Code deletes old transcripts. With no evidence there is no retro"
        return [
            "The transcript is gone.",
            advice + ("." if entry_state.entry.done_ts else ": press d."),
        ]
    return ["The transcript shows no problem for these skills."]


def _remarks(entry_state: EntryState, now: float) -> list[str]:
    """Return the notes below the cards, on the review and on the state of the transcript."""
    if entry_state.session is None:
        return []
    remarks = [f"Could not read {safe_line(cause)}" for cause in entry_state.session.unreadable]
    if entry_state.session.reviews and not _review_found_nothing(entry_state):
        when = ages.ago(max(review.at for review in entry_state.session.reviews), now)
        remarks.append(
            f"Reviewed {when}" + ("." if entry_state.is_reviewed else "; it has grown since.")
        )
    if skipped := entry_state.session.skipped_lines:
        remarks.append(f"Skipped {count(skipped, 'unreadable line')} of the transcript.")
    if entry_state.session.origin:
        remarks.append(f"Imported from {entry_state.session.origin}.")
    elif entry_state.is_gone and entry_state.cards:
        remarks.append("The transcript is gone. These cards were kept from it.")
    elif any(card.is_orphan for card in entry_state.cards):
        remarks.append("Part of the transcript is gone. Its cards were kept.")
    elif (
        days := expiry_warning.days_left(entry_state, now)
    ) is not None and not entry_state.entry.done_ts:
        when = f"in {count(days, 'day')}" if days else "at its next start"
        remarks.append(f"Claude Code deletes this transcript {when}. The cards will be kept.")
    return remarks
