"""Writes the output of `report`: what is new, what came back, and what is holding."""

from __future__ import annotations

from collections.abc import Iterator

from retrofit_watch.runs import cost
from retrofit_watch.runs.session import costs_by_session
from retrofit_watch.text.markdown import code
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage import same_words
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.pattern import Pattern, Status
from retrofit_watch.triage.reports import copy_words, cost_words, edit_words, status_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list

MAX_LISTED = 5  # the items listed under each heading

_HEADINGS = {
    Status.CAME_BACK: "Came back",
    Status.NEW: "New",
    Status.SEEN_AGAIN: "Seen again",
    Status.OLD_COPY: "An old copy ran",
    Status.FILED: "Filed",
    Status.MENDED: "Mended, not yet tried",
    Status.HOLDING: "Holding",
}


def find_news(board: Board, since: float) -> list[Pattern]:
    """Return the patterns that fail `--check`: tied, and new, seen again or back since then."""
    current = _find_current_patterns(board, since)
    return [pattern for pattern in current if pattern.is_tied and pattern.status.is_news]


def render(triage: Triage, since: float) -> str:
    """Return the Markdown report on the patterns and costs since the given time."""
    board = triage.board
    patterns = _find_current_patterns(board, since)
    blocks = ["# retrofit-watch", _describe_totals(board, since)]
    if not any(pattern.status.is_news for pattern in patterns):
        blocks.append("Nothing is new, and nothing came back.")
    for status, heading in _HEADINGS.items():
        listed = [pattern for pattern in patterns if pattern.status is status]
        if not listed:
            continue
        lines: list[str] = []
        for pattern in listed[:MAX_LISTED]:
            lines += _describe_pattern(pattern, triage)
        if len(listed) > MAX_LISTED:
            lines.append(f"- And {len(listed) - MAX_LISTED} more: `retrofit-watch patterns --all`.")
        blocks += [f"## {heading}", "\n".join(lines)]
    if costs := list(_describe_costs(board, since)):
        blocks += ["## What the skills cost", "\n".join(costs)]
    unwatched = [
        code(skill.name)
        for skill, runs in board.runs.items()
        if skill.id not in board.watches and any(run.is_failing and run.at >= since for run in runs)
    ]
    if unwatched:
        names = ", ".join(unwatched[:MAX_LISTED])
        if len(unwatched) > MAX_LISTED:
            names += ", …"
        blocks.append(
            f"Failing, but not watched and so left out: {names}. See `retrofit-watch watch`."
        )
    return "\n\n".join(blocks) + "\n"


def _find_current_patterns(board: Board, since: float) -> list[Pattern]:
    """Find the likely lessons that were seen, or whose mend was made or tried, since that time."""

    def is_current(pattern: Pattern) -> bool:
        mend = pattern.mend
        if mend and pattern.status in (Status.MENDED, Status.HOLDING):
            tried_at = [run.at for run in board.runs.get(pattern.skill, ()) if mend.is_in(run)]
            return max(mend.at, pattern.last_seen, *tried_at) >= since
        return pattern.last_seen >= since

    current = []
    for pattern in board.ranked_patterns:
        is_watched_or_open = pattern.skill.id in board.watches or board.open_in[pattern]
        if is_watched_or_open and pattern.is_likely and is_current(pattern):
            current.append(pattern)
    return current


def _describe_totals(board: Board, since: float) -> str:
    """Say how many of the watched skills' runs failed, and how many entries are pending."""
    tallies = []
    for skill, runs in board.runs.items():
        if skill.id in board.watches:
            tallies.append(skill_list.count_runs(run for run in runs if run.at >= since))
    total = sum(tally.runs for tally in tallies)
    failing = sum(tally.failing for tally in tallies)
    skills = count(sum(tally.runs > 0 for tally in tallies), "watched skill")
    pending = entries(len(board.pending))
    return f"{failing} of {count(total, 'run')} failed, in {skills}. Pending: {pending}."


def _describe_costs(board: Board, since: float) -> Iterator[str]:
    """Yield a list item for each of the costliest watched skills, the highest total first."""
    watched = [skill for skill in board.runs if skill.id in board.watches]
    runs = {skill: [run for run in board.runs[skill] if run.at >= since] for skill in watched}
    costs = {skill: costs_by_session(runs[skill]) for skill in watched}
    ranked = [skill for skill in watched if cost.add_up(costs[skill]).tokens]
    ranked.sort(key=lambda skill: cost.add_up(costs[skill]).size)
    ranked.reverse()
    for skill in ranked[:MAX_LISTED]:
        typical = cost.median_cost(costs[skill])
        total = f"{cost_words.format_total_cost(runs[skill])} in {count(len(costs[skill]), 'run')}"
        yield f"- {code(skill.label)}: typically {cost_words.format_run_cost(typical)}; {total}."


def _describe_pattern(pattern: Pattern, triage: Triage) -> Iterator[str]:
    """Yield the lines of a pattern's list item."""
    card = triage.with_current_line(pattern.display_card)
    place = ""
    if blame := card.blame:
        place = " at " + code(f"{blame.file}:{blame.line}" if blame.line else blame.file)
    yield f"- {code(pattern.skill.name)}{place}: {code(card.summary, 200)}"
    if pattern.finding and pattern.finding.advice:
        yield f"  A model's advice: {code(pattern.finding.advice, 600)}"
    standing = status_words.describe_status(pattern)
    if wasted := cost_words.describe_waste(pattern):
        standing += f"; {wasted}"
    yield f"  {standing}. Pattern `{pattern.id}`."
    if lines := same_words.find_for_pattern(triage, pattern):
        yield f"  The same words are in {code(edit_words.name_lines(lines, 'other line'), 600)}."
    if advice := copy_words.describe_old_copies(pattern, triage.board):
        yield f"  {code(advice[0])}"
