"""What `report` prints: what is new, what came back, and what is holding."""

from __future__ import annotations

from collections.abc import Iterator

from retrofit_watch.runs import cost
from retrofit_watch.runs.session import costs_by_session
from retrofit_watch.text.markdown import code
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.pattern import Pattern, Status
from retrofit_watch.triage.reports import copy_words, cost_words, status_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list

MAX_LISTED = 5  # under each heading

_HEADINGS = {
    Status.CAME_BACK: "Came back",
    Status.NEW: "New",
    Status.SEEN_AGAIN: "Seen again",
    Status.OLD_COPY: "An old copy ran",
    Status.FILED: "Filed",
    Status.MENDED: "Mended, not yet tried",
    Status.HOLDING: "Holding",
}


def news(board: Board, since: float) -> list[Pattern]:
    """What `--check` fails on."""
    return [each for each in _current(board, since) if each.status.is_news]


def render(triage: Triage, since: float) -> str:
    board = triage.board
    current, blocks = _current(board, since), ["# retrofit-watch", _totals(board, since)]
    for status, heading in _HEADINGS.items():
        if listed := [each for each in current if each.status is status]:
            lines = [line for each in listed[:MAX_LISTED] for line in _item(each, triage)]
            if len(listed) > MAX_LISTED:
                lines.append(
                    f"- And {len(listed) - MAX_LISTED} more: `retrofit-watch patterns --all`."
                )
            blocks += [f"## {heading}", "\n".join(lines)]
    if not any(each.status.is_news for each in current):
        blocks.insert(2, "Nothing is new, and nothing came back.")
    if costs := list(_costs(board, since)):
        blocks += ["## What the skills cost", "\n".join(costs)]
    unwatched = [
        code(skill.name)
        for skill, runs in board.runs.items()
        if skill.id not in board.watches and any(r.is_failing and r.at >= since for r in runs)
    ]
    if unwatched:
        names = ", ".join(unwatched[:MAX_LISTED]) + ", …" * (len(unwatched) > MAX_LISTED)
        blocks.append(
            f"Failing, but not watched and so left out: {names}. See `retrofit-watch watch`."
        )
    return "\n\n".join(blocks) + "\n"


def _current(board: Board, since: float) -> list[Pattern]:
    """The tied patterns met in that time; and the mends that were made, or tried, in it."""

    def is_current(each: Pattern) -> bool:
        mend = each.mend
        if mend and each.status in (Status.MENDED, Status.HOLDING):
            tried = (run.at for run in board.runs.get(each.skill, ()) if mend.is_in(run))
            return max(mend.at, each.last_seen, *tried) >= since
        return each.last_seen >= since

    own = (e for e in board.ranked_patterns if e.skill.id in board.watches or board.open_in[e])
    return [each for each in own if each.is_tied and is_current(each)]


def _totals(board: Board, since: float) -> str:
    watched = (runs for skill, runs in board.runs.items() if skill.id in board.watches)
    tallies = [skill_list.count(run for run in runs if run.at >= since) for runs in watched]
    runs, failing = sum(each.runs for each in tallies), sum(each.failing for each in tallies)
    skills = count(sum(bool(each.runs) for each in tallies), "watched skill")
    pending = entries(len(board.pending))
    return f"{failing} of {count(runs, 'run')} failed, in {skills}. Pending: {pending}."


def _costs(board: Board, since: float) -> Iterator[str]:
    """The dearest in all first."""
    watched = (skill for skill in board.runs if skill.id in board.watches)
    runs = {skill: [each for each in board.runs[skill] if each.at >= since] for skill in watched}
    costs = {skill: costs_by_session(each) for skill, each in runs.items()}
    known = (skill for skill in costs if cost.total(costs[skill]).tokens)
    for skill in sorted(known, key=lambda each: cost.total(costs[each]).size)[::-1][:MAX_LISTED]:
        typical = cost.typical(costs[skill])
        in_all = f"{cost_words.in_all(runs[skill])} in {count(len(costs[skill]), 'run')}"
        yield f"- {code(skill.label)}: typically {cost_words.of_a_run(typical)}; {in_all}."


def _item(pattern: Pattern, triage: Triage) -> Iterator[str]:
    card = triage.as_of_today(pattern.lead)
    blame = card.blame
    place = " at " + code(blame.file + f":{blame.line}" * bool(blame.line)) if blame else ""
    yield f"- {code(pattern.skill.name)}{place}: {code(card.summary, 200)}"
    if pattern.finding and pattern.finding.advice:
        yield f"  A model's advice: {code(pattern.finding.advice, 600)}"
    standing = "; ".join(filter(None, (status_words.status(pattern), cost_words.lost(pattern))))
    yield f"  {standing}. Pattern `{pattern.id}`."
    yield from (f"  {each}" for each in cost_words.of_mend(pattern))
    yield from (f"  {code(each)}" for each in copy_words.old_copies(pattern, triage.board)[:1])
