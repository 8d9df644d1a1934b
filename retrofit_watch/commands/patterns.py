"""`patterns`: one row for each cause, and the verdicts that the TUI's keys give."""

from __future__ import annotations

import argparse

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.history import lesson_to_json
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import local_time, print_json, print_table, say
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import card_words, copy_words, evidence, status_words
from retrofit_watch.triage.service import Triage

ACTS = {
    "done": "decide these, and finish the entries that have nothing else open",
    "undo": "take back the latest verdict on these",
    "mute": "count these as noise from now on",
    "unmute": "stop that",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also what is decided, muted or noise")
    options.add_since(parser, "those seen")
    options.add_json(parser)
    acts = parser.add_mutually_exclusive_group()
    for act, does in ACTS.items():
        acts.add_argument(f"--{act}", nargs="+", metavar="ID", help=does)
    options.add_outcome(parser)
    parser.add_argument("--note", metavar="TEXT", default="", help="the lesson, with --done")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.outcome or arguments.note) and not arguments.done:
        arguments.misuse("--outcome and --note go with --done")
    with up_to_date(options.any_data_dirs(arguments)) as triage:
        for act in ACTS:
            if asked := getattr(arguments, act):
                ids = [resolve(triage, each).id for each in asked]
                say(_act(triage, act, list(dict.fromkeys(ids)), arguments))
                return 0
        _list(triage, arguments)
    return 0


def resolve(triage: Triage, prefix: str) -> Pattern:
    """An id can be shortened while it stays unique. It may be of a skill that is not watched."""
    board = triage.board
    if not any(each.startswith(prefix.lower()) for each in board.patterns):
        board = triage.read_unwatched(board.runs)
    found = [each for each in board.patterns if prefix and each.startswith(prefix.lower())]
    if len(found) > 1:
        raise UserError(f"the id {prefix} fits {len(found)} patterns; give more of it")
    if not found:
        raise UserError(f"no pattern has the id {prefix}; `patterns --all` lists them")
    return board.patterns[found[0]]


def to_json(pattern: Pattern, triage: Triage) -> Json:
    card, since_mend = triage.as_of_today(pattern.lead), pattern.since_mend
    return {
        "id": pattern.id,
        "skill": pattern.skill.name,
        "source": pattern.skill.id,
        "kit": pattern.skill.owning_kit or None,
        "summary": card.summary,
        "cause": card.cause.value,
        "relevance": pattern.relevance.value,
        "advice": pattern.finding and pattern.finding.advice,
        "found_by": [each.value for each in pattern.found_by],
        "status": pattern.status.value,
        "sessions": len(pattern.sessions),
        "pending": triage.board.open_in[pattern],
        "first_seen": int(pattern.first_seen),
        "last_seen": int(pattern.last_seen),
        "blame": evidence.blame_to_json(card.blame),
        "lessons": list(map(lesson_to_json, lessons.learned(pattern.verdicts + pattern.notes))),
        "before_mend": pattern.before_mend and vars(pattern.before_mend),
        "passed_before_mend": pattern.passed_before,
        "line_has_changed": pattern.line_has_changed,
        "old_copies": copy_words.old_copies(pattern, triage.board),
        "imported_from": sorted(
            {triage.board.sessions[e.session].origin for e in pattern.cards} - {""}
        ),
        "lost": {"calls": pattern.lost[0], "seconds": round(pattern.lost[1], 3)},
        "run_before_mend": pattern.typical_before and vars(pattern.typical_before),
        "run_since_mend": pattern.typical_since and vars(pattern.typical_since),
        "since_mend": since_mend and vars(since_mend),
    }


def _act(triage: Triage, act: str, ids: list[str], arguments: argparse.Namespace) -> str:
    if act == "mute":
        return f"{count(len(triage.mute(ids).change.add), 'pattern')} muted"
    if act == "unmute":
        muted = [each for each in ids if triage.board.patterns[each].mutes]
        triage.unmute(ids)
        return f"{count(len(muted), 'pattern')} unmuted"
    if act == "undo":
        if undecided := [each for each in ids if not triage.board.patterns[each].verdicts]:
            raise UserError(f"the pattern {undecided[0]} has no verdict to take back")
        restored = entries(len(triage.reopen(ids).restored))
        return f"{count(len(ids), 'verdict')} taken back; {restored} pending again"
    receipt = triage.decide(ids, Outcome.named(arguments.outcome), arguments.note)
    report = [f"{count(len(ids), 'pattern')} decided", f"{entries(len(receipt.finished))} done"]
    for number, why in (
        (receipt.undecided, "another pattern to decide"),
        (receipt.unread, "an unreadable file"),
    ):
        if number:
            report.append(f"{number} still pending, with {why}")
    return "; ".join(report)


def _list(triage: Triage, arguments: argparse.Namespace) -> None:
    board = triage.board
    listed = [
        each
        for each in board.ranked_patterns
        if (arguments.all or board.wants_a_decision(each)) and each.last_seen >= arguments.since
    ]
    if arguments.json:
        print_json([to_json(each, triage) for each in listed])
    elif listed:
        print_patterns(listed)
    else:
        print("No pattern was seen." if arguments.all else "No pattern wants a decision.")
    if not (board.watches or board.listing.entries):
        say("no skill that ran is watched; `skills` lists them, and `watch NAME` watches one")
    if idle := sum(not entry_state.open for entry_state in board.pending.values()):
        say(f"pending with no open pattern: {entries(idle)}; `queue` lists them")


def print_patterns(listed: list[Pattern]) -> None:
    headings = ("ID", "SKILL", "STATUS", "SKILL'S FAULT", "SESSIONS", "LAST SEEN", "SUMMARY")
    print_table(headings, list(map(_row, listed)))


def _row(pattern: Pattern) -> tuple[object, ...]:
    return (
        *(pattern.id, pattern.skill.label, status_words.name_of(pattern.status)),
        *(card_words.at_fault(pattern.example), len(pattern.sessions)),
        *(local_time(pattern.last_seen), pattern.lead.summary),
    )
