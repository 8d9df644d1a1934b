"""An entry's row and subject, as the Queue and History tabs both show them."""

import math
import os
import re

from retrofit_watch.runs.card import Card, Kind, by_event
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board, Case
from retrofit_watch.triage.decisions.lessons import Topic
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
    if card.kind is Kind.NARRATION and card.summary == card.quote:
        return f'Claude said "{card.quote}"'
    summary = _DEEP_PATH.sub("…", card.summary)
    shell, colon, rest = summary.partition(": ")
    if colon and shell.rpartition("/")[2].partition(":")[0] in ("bash", "zsh", "sh", "(eval)"):
        summary = rest.partition(": ")[2] if rest.startswith("line ") else rest
    return f"exit 0, but: {summary}" if card.exited_0 else summary


def note(case: Case, board: Board) -> str:
    if not case.is_read:
        return "…"
    if case.open:
        return headline(board.pattern_of[case.open[0]].told(case.open[0]))
    if case.is_partly_unread:
        return "transcript unreadable"
    if _is_cleared(case):
        return "no lesson found"
    if case.cards:
        return "noise only" if all(each.is_far for each in case.cards) else "all decided"
    return "transcript gone" if case.is_gone else "no problem found"


def mark(case: Case, board: Board, now: float) -> str:
    marks = ", ".join(phase.marks(case.entry, board, now))
    return f"{marks} ✓".strip() if case.is_reviewed else marks


def job(case: Case) -> str:
    if case.session is None:
        return ""
    return card_words.job(case.session.job)


def status(case: Case, board: Board) -> Status | None:
    """That of its best card, where a mend or a finding makes it worth a word."""
    pattern = board.pattern_of[case.open[0]] if case.open else None
    return board.status_of(case.open[0]) if pattern and (pattern.mend or pattern.is_filed) else None


def flag(case: Case, board: Board, now: float) -> str:
    if standing := status(case, board):
        return status_words.name_of(standing)
    days = _days_left(case, now)
    return "" if days is None else f"expires in {days}d" if days else "expires now"


def subject(case: Case, board: Board, now: float) -> Subject:
    """A finished entry's cards are all decided, so there only the noise is folded."""
    shown, cards = case.open, [each[0] for each in by_event(case.cards)]
    if case.entry.id not in board.pending:
        shown = board.best_first(each for each in cards if not board.is_noise(each))
    in_sight = set(shown)
    rest = [card for card in cards if card not in in_sight]
    skills = {card.skill for card in case.cards}
    # An entry with a kit's label does not say which of its files a card is about.
    title = _title(case, board, now)
    several = len(skills) > 1 or any(e.label not in title for e in skills if e.kit or case.also)
    folded = [
        CardView(case, each, n, _why_folded(each, board), several, board.pattern_of[each])
        for each, n in card_words.collapse(rest)
    ]
    noise = card_words.folded(each for each in rest if each.is_far)
    others = dict.fromkeys(why for view in folded for why in view.captions)
    patterns = list(dict.fromkeys(board.pattern_of[each] for each in shown))
    said = memory.of_decisions(Topic(entries=[case.entry.id]).decisions(board), now)
    mends = [each for pattern in patterns for each in memory.of_mend(pattern, now)]
    return Subject(
        standing=memory.standing(patterns[0], board) if patterns else None,
        timeline=memory.in_order(said + mends),
        title=title,
        retries=[each.text for each in board.phases.retries(case.entry.session)],
        cases=[case],
        job=job(case),
        intro=_state(case, board),
        cards=[
            CardView(case, each, n, (), several, board.pattern_of[each])
            for each, n in card_words.collapse(shown)
        ],
        folded=folded,
        fold_label=f"{len(rest)} folded: {', '.join(filter(None, (noise, *others)))} (f)",
        remarks=_remarks(case, now),
    )


def _title(case: Case, board: Board, now: float) -> str:
    what, _ = phase.heading(case.entry, board)
    caption = phase.caption(case.entry, board, now)
    return caption if what == phase.name(case.entry, board) else f"{what} · {caption}"


def _is_cleared(case: Case) -> bool:
    return case.is_reviewed and not any(each.is_tied or each.is_finding for each in case.cards)


def _why_folded(card: Card, board: Board) -> tuple[str, ...]:
    if card.is_far:
        return ()  # its card says why
    if board.is_noise(card):
        return ("no lesson, says the review",)
    return ("muted" if board.pattern_of[card].mutes else "decided",)


def _state(case: Case, board: Board) -> list[str]:
    if not case.is_read:
        return ["Reading the transcript…"]
    if case.transcript and case.transcript.trouble:
        return [
            "The transcript cannot be read.",
            case.transcript.trouble.replace(os.path.expanduser("~") + os.sep, "~" + os.sep),
            "This entry may still hold a lesson. Mend that, and start again.",
        ]
    if _is_cleared(case):
        return ["A model reviewed this run, and found no lesson."]
    if case.cards:
        return ["Probably no lesson here."] if case.rank is Rank.FAR else []
    if case.entry.origin:
        return ["The import has no card for this entry."]
    if case.is_gone:
        advice = "Claude Code deletes old transcripts. With no evidence there is no retro"
        return ["The transcript is gone.", advice + ("." if case.entry.done_ts else ": press d.")]
    return ["The transcript shows no problem for these skills."]


def _remarks(case: Case, now: float) -> list[str]:
    if case.session is None:
        return []
    remarks = [f"Could not read {safe_line(cause)}" for cause in case.session.unreadable]
    if case.session.reviews and not _is_cleared(case):
        when = ages.ago(max(each.at for each in case.session.reviews), now)
        remarks.append(f"Reviewed {when}" + ("." if case.is_reviewed else "; it has grown since."))
    if skipped := case.session.skipped_lines:
        remarks.append(f"Skipped {count(skipped, 'unreadable line')} of the transcript.")
    if case.session.origin:
        remarks.append(f"Imported from {case.session.origin}.")
    elif case.is_gone and case.cards:
        remarks.append("The transcript is gone. These cards were kept from it.")
    elif any(card.is_orphan for card in case.cards):
        remarks.append("Part of the transcript is gone. Its cards were kept.")
    elif (days := _days_left(case, now)) is not None and not case.entry.done_ts:
        when = f"in {count(days, 'day')}" if days else "at its next start"
        remarks.append(f"Claude Code deletes this transcript {when}. The cards will be kept.")
    return remarks


def _days_left(case: Case, now: float) -> int | None:
    """None unless the transcript is about to expire."""
    expires = case.transcript.expires if case.transcript else None
    if expires is None or expires - now > WARN_DAYS * ages.DAY:
        return None
    return max(0, math.ceil((expires - now) / ages.DAY))
