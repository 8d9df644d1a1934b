"""The `patterns` command lists one row per cause, and gives the same verdicts as the TUI's keys."""

from __future__ import annotations

import argparse

from retrofit_watch import UserError
from retrofit_watch.commands import options
from retrofit_watch.commands.history import lesson_to_json
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import format_local_time, print_json, print_table, say
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage import same_words
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import card_words, copy_words, evidence, status_words
from retrofit_watch.triage.service import Triage

# The help text of each action's flag.
ACTIONS = {
    "done": "decide these, and finish the entries that have nothing else open",
    "undo": "take back the latest verdict on these",
    "mute": "count these as noise from now on",
    "unmute": "stop that",
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `patterns` to its parser."""
    parser.add_argument("--all", action="store_true", help="also what is decided, muted or noise")
    options.add_since(parser, "those seen")
    options.add_json(parser)
    actions = parser.add_mutually_exclusive_group()
    for action, help_text in ACTIONS.items():
        actions.add_argument(f"--{action}", nargs="+", metavar="ID", help=help_text)
    options.add_outcome(parser)
    parser.add_argument("--note", metavar="TEXT", default="", help="the lesson, with --done")


def run(arguments: argparse.Namespace) -> int:
    """Act on the named patterns, or else list the patterns, and return the exit status."""
    if (arguments.outcome or arguments.note) and not arguments.done:
        arguments.misuse("--outcome and --note go with --done")
    with open_updated_triage(options.optional_data_dirs(arguments)) as triage:
        for action in ACTIONS:
            if prefixes := getattr(arguments, action):
                ids = [find_pattern(triage, prefix).id for prefix in prefixes]
                say(_apply_action(triage, action, list(dict.fromkeys(ids)), arguments))
                return 0
        _list_patterns(triage, arguments)
    return 0


def find_pattern(triage: Triage, prefix: str) -> Pattern:
    """Return the pattern whose id starts with `prefix`. Raise `UserError` unless exactly one does.

    The pattern may belong to a skill that is not watched.
    """
    board = triage.board
    start = prefix.lower()
    if not any(pattern_id.startswith(start) for pattern_id in board.patterns):
        board = triage.read_unwatched(board.runs)
    ids = [pattern_id for pattern_id in board.patterns if start and pattern_id.startswith(start)]
    if len(ids) > 1:
        raise UserError(f"the id {prefix} fits {len(ids)} patterns; give more of it")
    if not ids:
        raise UserError(f"no pattern has the id {prefix}; `patterns --all` lists them")
    return board.patterns[ids[0]]


def to_json(pattern: Pattern, triage: Triage) -> Json:
    """Return a pattern as the JSON object that `patterns --json` prints."""
    lead_card = triage.with_current_line(pattern.display_card)
    accepted_lessons = lessons.list_accepted(pattern.verdicts + pattern.notes)
    origins = {triage.board.sessions[card.session].origin for card in pattern.cards}
    lost_calls, lost_seconds = pattern.lost_calls_and_seconds
    return {
        "id": pattern.id,
        "skill": pattern.skill.name,
        "source": pattern.skill.id,
        "kit": pattern.skill.owning_kit or None,
        "summary": lead_card.summary,
        "cause": lead_card.cause.value,
        "relevance": pattern.relevance.value,
        "advice": pattern.finding.advice if pattern.finding else None,
        "found_by": [finder.value for finder in pattern.found_by],
        "status": pattern.status.value,
        "sessions": len(pattern.sessions),
        "pending": triage.board.open_in[pattern],
        "first_seen": int(pattern.first_seen),
        "last_seen": int(pattern.last_seen),
        "blame": evidence.blame_to_json(lead_card.blame),
        "other_lines": [
            {"path": line.path, "line": line.number}
            for line in same_words.find_for_pattern(triage, pattern)
        ],
        "lessons": [lesson_to_json(lesson) for lesson in accepted_lessons],
        "before_mend": vars(pattern.before_mend) if pattern.before_mend else None,
        "passed_before_mend": pattern.passed_before,
        "line_has_changed": pattern.line_has_changed,
        "old_copies": copy_words.describe_old_copies(pattern, triage.board),
        "imported_from": sorted(origins - {""}),
        "lost": {"calls": lost_calls, "seconds": round(lost_seconds, 3)},
        "run_before_mend": vars(pattern.typical_before) if pattern.typical_before else None,
        "run_since_mend": vars(pattern.typical_since) if pattern.typical_since else None,
        "since_mend": vars(pattern.since_mend) if pattern.since_mend else None,
    }


def _apply_action(
    triage: Triage, action: str, ids: list[str], arguments: argparse.Namespace
) -> str:
    """Mute, unmute, reopen or decide the patterns, and return a message saying what changed."""
    if action == "mute":
        return f"{count(len(triage.mute(ids).change.add), 'pattern')} muted"
    if action == "unmute":
        muted = [pattern_id for pattern_id in ids if triage.board.patterns[pattern_id].mutes]
        triage.unmute(ids)
        return f"{count(len(muted), 'pattern')} unmuted"
    if action == "undo":
        for pattern_id in ids:
            if not triage.board.patterns[pattern_id].verdicts:
                raise UserError(f"the pattern {pattern_id} has no verdict to take back")
        restored = entries(len(triage.reopen(ids).restored))
        return f"{count(len(ids), 'verdict')} taken back; {restored} pending again"
    receipt = triage.decide(ids, Outcome.from_value(arguments.outcome), arguments.note)
    report = [f"{count(len(ids), 'pattern')} decided", f"{entries(len(receipt.finished))} done"]
    if receipt.undecided:
        report.append(f"{receipt.undecided} still pending, with another pattern to decide")
    if receipt.unread:
        report.append(f"{receipt.unread} still pending, with an unreadable file")
    return "; ".join(report)


def _list_patterns(triage: Triage, arguments: argparse.Namespace) -> None:
    """Print the patterns that the arguments select, and hint at what the list cannot show."""
    board = triage.board
    patterns = [
        pattern
        for pattern in board.ranked_patterns
        if (arguments.all or board.wants_a_decision(pattern))
        and pattern.last_seen >= arguments.since
    ]
    if arguments.json:
        print_json([to_json(pattern, triage) for pattern in patterns])
    elif patterns:
        print_patterns(patterns)
    else:
        print("No pattern was seen." if arguments.all else "No pattern wants a decision.")
    if not (board.watches or board.listing.entries):
        say("no skill that ran is watched; `skills` lists them, and `watch NAME` watches one")
    if idle_count := sum(not entry_state.open for entry_state in board.pending.values()):
        say(f"pending with no open pattern: {entries(idle_count)}; `queue` lists them")


def print_patterns(patterns: list[Pattern]) -> None:
    """Print the patterns as a table, one row each."""
    headings = ("ID", "SKILL", "STATUS", "SKILL'S FAULT", "SESSIONS", "LAST SEEN", "SUMMARY")
    print_table(headings, [_format_row(pattern) for pattern in patterns])


def _format_row(pattern: Pattern) -> tuple[object, ...]:
    """Return the table cells for a pattern."""
    return (
        pattern.id,
        pattern.skill.label,
        status_words.name_status(pattern.status),
        card_words.describe_fault(pattern.example),
        len(pattern.sessions),
        format_local_time(pattern.last_seen),
        pattern.display_card.summary,
    )
