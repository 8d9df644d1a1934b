"""An entry's row and subject, as the Queue and History tabs both show them."""

import math
import os

from retrofit_watch.evidence import cards
from retrofit_watch.evidence.cards import Promise
from retrofit_watch.evidence.model import Point
from retrofit_watch.signals import tracker as signals
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch_tui import ages
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.views.view import Card, Subject

WARN_DAYS = 5
CAME_BACK = "Came back: this taught a lesson, the skill changed, and it happened again."


def whereabouts(item: Item) -> str:
    return " ".join(filter(None, (item.step, item.repo)))


def caption(item: Item, now: float) -> str:
    return " · ".join(filter(None, (item.step, item.repo, ages.ago(item.entry.ts, now))))


def headline(point: Point) -> str:
    """The summary, trimmed so that what matters is in a narrow row's first words."""
    if point.kind == signals.NARRATION and point.summary == point.phrase:
        return f'Claude said "{point.phrase}"'
    shell, colon, rest = point.summary.partition(": ")
    if colon and shell.rpartition("/")[2].partition(":")[0] in ("bash", "zsh", "sh"):
        return rest.partition(": ")[2] if rest.startswith("line ") else rest
    return point.summary


def note(item: Item) -> str:
    if item.findings is None:
        return "…"
    if item.open_points:
        return headline(min(item.open_points, key=item.rank_of))
    if item.is_partly_unread:
        return "transcript unreadable"
    if item.points:
        return "noise only" if all(point.noise for point in item.points) else "nothing undecided"
    return "transcript gone" if item.findings.gone else "no friction found"


def flag(item: Item, now: float) -> str:
    if item.promise == Promise.CAME_BACK:
        return "came back"
    days = _days_left(item, now)
    return "" if days is None else f"expires in {days}d" if days else "expires now"


def subject(item: Item, board: Board) -> Subject:
    now = board.clock()
    still_open = set(map(id, item.open_points))
    rest = [point for point in item.points if id(point) not in still_open]
    shown = sorted(cards.collapse(item.open_points), key=lambda each: item.rank_of(each[0]))
    folded = [
        Card(item, point, times, _why_folded(point, board)) for point, times in cards.collapse(rest)
    ]
    noise = cards.describe_folded(point for point in rest if point.noise)
    others = dict.fromkeys(card.caption for card in folded if not card.point.noise)
    return Subject(
        title=f"{item.skills} · {caption(item, now)}",
        items=[item],
        intro=_state(item),
        cards=[Card(item, point, times) for point, times in shown],
        folded=folded,
        fold_label=f"{len(rest)} folded: {', '.join(filter(None, (noise, *others)))}",
        remarks=_remarks(item, now),
    )


def _why_folded(point: Point, board: Board) -> str:
    return (
        "noise" if point.noise else "muted" if point.pattern in board.decisions.muted else "decided"
    )


def _state(item: Item) -> list[str]:
    findings = item.findings
    if findings is None:
        return ["Reading the transcript…"]
    if findings.trouble:
        advice = "This entry may still hold a lesson. Mend the file and start again, or press d."
        return [
            "The transcript cannot be read.",
            findings.trouble.replace(os.path.expanduser("~") + os.sep, "~" + os.sep),
            advice,
        ]
    if item.promise == Promise.CAME_BACK:
        return [CAME_BACK]
    if item.promise == Promise.NOISE:
        return ["Probably no lesson here."]
    if item.points:
        return []
    if findings.gone:
        advice = "Claude Code deletes old transcripts. With no evidence there is no retro"
        return ["The transcript is gone.", advice + ("." if item.entry.done_ts else ": press d.")]
    return ["The transcript shows no friction for these skills."]


def _remarks(item: Item, now: float) -> list[str]:
    if not (item.findings and item.evidence):
        return []
    remarks = [f"Could not read {safe_line(cause)}" for cause in item.evidence.unreadable]
    if skipped := item.evidence.skipped_lines:
        remarks.append(f"Skipped {count(skipped, 'unreadable line')} of the transcript.")
    if item.findings.gone and item.points:
        remarks.append("The transcript is gone. These cards were kept from it.")
    elif (days := _days_left(item, now)) is not None and not item.entry.done_ts:
        when = f"in {count(days, 'day')}" if days else "at its next start"
        remarks.append(f"Claude Code deletes this transcript {when}. The cards will be kept.")
    return remarks


def _days_left(item: Item, now: float) -> int | None:
    """None unless the transcript is about to expire."""
    expires = item.findings.expires if item.findings else None
    if expires is None or expires - now > WARN_DAYS * ages.DAY:
        return None
    return max(0, math.ceil((expires - now) / ages.DAY))
