"""An entry's row and subject, as the Queue and History tabs both show them."""

import math
import os
import re

from retrofit_watch.runs.card import Card, CardKind, by_event
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board, EntryState
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Status
from retrofit_watch.triage.patterns.ranking import Rank
from retrofit_watch.triage.reports import card_words, status_words
from retrofit_watch_tui.tabs import ages, memory, phase
from retrofit_watch_tui.tabs.tab import CardView, Subject

WARN_DAYS = 5

# All but the last two names of an absolute path that has five or more.
_DEEP_PATH = re.compile(r"(?<![\w/:.~-])~?(?:/[\w.@+-]+){3,}(?=(?:/[\w.@+-]+){2})")


def headline(card: Card) -> str:
    """The summary, trimmed so that what matters is in a narrow row's first words."""
    if card.kind is CardKind.NARRATION and card.summary == card.quote:
        return f'Claude said "{card.quote}"'
    summary = _DEEP_PATH.sub("…", card.summary)
    shell, colon, rest = summary.partition(": ")
    if colon and shell.rpartition("/")[2].partition(":")[0] in ("bash", "zsh", "sh", "(eval)"):
        summary = rest.partition(": ")[2] if rest.startswith("line ") else rest
    return f"exit 0, but: {summary}" if card.exited_0 else summary


def note(entry_state: EntryState, board: Board) -> str:
    if not entry_state.is_read:
        return "…"
    if entry_state.open:
        return headline(board.pattern_of[entry_state.open[0]].told(entry_state.open[0]))
    if entry_state.is_partly_unread:
        return "transcript unreadable"
    if _is_cleared(entry_state):
        return "no lesson found"
    if entry_state.cards:
        return "noise only" if all(each.is_far for each in entry_state.cards) else "all decided"
    return "transcript gone" if entry_state.is_gone else "no problem found"


def mark(entry_state: EntryState, board: Board, now: float) -> str:
    marks = ", ".join(phase.marks(entry_state.entry, board, now))
    return f"{marks} ✓".strip() if entry_state.is_reviewed else marks


def job(entry_state: EntryState) -> str:
    if entry_state.session is None:
        return ""
    return card_words.job(entry_state.session.job)


def status(entry_state: EntryState, board: Board) -> Status | None:
    """That of its best card, where a mend or a finding makes it worth a word."""
    pattern = board.pattern_of[entry_state.open[0]] if entry_state.open else None
    return (
        board.status_of(entry_state.open[0])
        if pattern and (pattern.mend or pattern.is_filed)
        else None
    )


def flag(entry_state: EntryState, board: Board, now: float) -> str:
    if standing := status(entry_state, board):
        return status_words.name_of(standing)
    days = _days_left(entry_state, now)
    return "" if days is None else f"expires in {days}d" if days else "expires now"


def subject(entry_state: EntryState, board: Board, now: float) -> Subject:
    """A finished entry's cards are all decided, so there only the noise is folded."""
    shown, cards = entry_state.open, [each[0] for each in by_event(entry_state.cards)]
    if entry_state.entry.id not in board.pending:
        shown = board.best_first(each for each in cards if not board.is_noise(each))
    in_sight = set(shown)
    rest = [card for card in cards if card not in in_sight]
    skills = {card.skill for card in entry_state.cards}
    # An entry with a kit's label does not say which of its files a card is about.
    title = _title(entry_state, board, now)
    several = len(skills) > 1 or any(
        e.label not in title for e in skills if e.kit or entry_state.also
    )
    folded = [
        CardView(entry_state, each, n, _why_folded(each, board), several, board.pattern_of[each])
        for each, n in card_words.collapse(rest)
    ]
    noise = card_words.folded(each for each in rest if each.is_far)
    others = dict.fromkeys(why for view in folded for why in view.captions)
    patterns = list(dict.fromkeys(board.pattern_of[each] for each in shown))
    said = memory.of_decisions(RetroTopic(entries=[entry_state.entry.id]).decisions(board), now)
    mends = [each for pattern in patterns for each in memory.of_mend(pattern, now)]
    return Subject(
        standing=memory.standing(patterns[0], board) if patterns else None,
        timeline=memory.in_order(said + mends),
        title=title,
        retries=[each.text for each in board.phases.retries(entry_state.entry.session)],
        entry_states=[entry_state],
        job=job(entry_state),
        intro=_state(entry_state, board),
        cards=[
            CardView(entry_state, each, n, (), several, board.pattern_of[each])
            for each, n in card_words.collapse(shown)
        ],
        folded=folded,
        fold_label=f"{len(rest)} folded: {', '.join(filter(None, (noise, *others)))} (f)",
        remarks=_remarks(entry_state, now),
    )


def _title(entry_state: EntryState, board: Board, now: float) -> str:
    what, _ = phase.heading(entry_state.entry, board)
    caption = phase.caption(entry_state.entry, board, now)
    return caption if what == phase.name(entry_state.entry, board) else f"{what} · {caption}"


def _is_cleared(entry_state: EntryState) -> bool:
    return entry_state.is_reviewed and not any(
        each.is_tied or each.is_finding for each in entry_state.cards
    )


def _why_folded(card: Card, board: Board) -> tuple[str, ...]:
    if card.is_far:
        return ()  # its card says why
    if board.is_noise(card):
        return ("no lesson, says the review",)
    return ("muted" if board.pattern_of[card].mutes else "decided",)


def _state(entry_state: EntryState, board: Board) -> list[str]:
    if not entry_state.is_read:
        return ["Reading the transcript…"]
    if entry_state.transcript and entry_state.transcript.trouble:
        return [
            "The transcript cannot be read.",
            entry_state.transcript.trouble.replace(os.path.expanduser("~") + os.sep, "~" + os.sep),
            "This entry may still hold a lesson. Mend that, and start again.",
        ]
    if _is_cleared(entry_state):
        return ["A model reviewed this run, and found no lesson."]
    if entry_state.cards:
        return ["Probably no lesson here."] if entry_state.rank is Rank.FAR else []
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
    if entry_state.session is None:
        return []
    remarks = [f"Could not read {safe_line(cause)}" for cause in entry_state.session.unreadable]
    if entry_state.session.reviews and not _is_cleared(entry_state):
        when = ages.ago(max(each.at for each in entry_state.session.reviews), now)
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
    elif (days := _days_left(entry_state, now)) is not None and not entry_state.entry.done_ts:
        when = f"in {count(days, 'day')}" if days else "at its next start"
        remarks.append(f"Claude Code deletes this transcript {when}. The cards will be kept.")
    return remarks


def _days_left(entry_state: EntryState, now: float) -> int | None:
    """None unless the transcript is about to expire."""
    expires = entry_state.transcript.expires if entry_state.transcript else None
    if expires is None or expires - now > WARN_DAYS * ages.DAY:
        return None
    return max(0, math.ceil((expires - now) / ages.DAY))
