"""Proposes an edit without a model, by copying the runs' agreed fix into the blamed line."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from functools import cache

from retrofit_watch import UserError
from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.line_numbers import find_blamed_line
from retrofit_watch.skills import rewording, steps
from retrofit_watch.skills.source import SKILL_FILE, Source
from retrofit_watch.system import git
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.transcript.events import READ_TOOL
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.edits import moved_paths, revisions
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.swaps import Swap
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.store.documents import Edit, EditAuthor, Replacement

MAX_NEW_LINE = 240  # characters of the two commands together
NO_LINE = "No one line gives the command that the runs changed."


def propose(target: EditTarget, board: Board, sources: EditableFiles) -> Edit:
    """Propose rewording the blamed line as the runs fixed it, or raise `UserError` with why not."""
    # Only the rules' cards count: a review's fix has the same aim as the failed step, but need
    # not be that step reworded.
    cards = target.pattern.rule_cards if target.pattern else []
    if cards and cards[-1].reason is Reason.MISSING_LINE:
        return _propose_new_line(cards, sources)
    return _propose_path(cards, sources) or _propose_rewording(cards, board, sources)


def _propose_path(cards: list[Card], sources: EditableFiles) -> Edit | None:
    """Propose the path that the runs or git give in place of the line's missing one."""
    for card in reversed(cards):
        if not (sources.location and card.blame):
            continue
        file = sources.read(card.blame.file)
        if number := find_blamed_line(card, file.text):
            lines = file.text.split("\n")
            found = _find_new_path(lines[number - 1], card, cards, sources.location)
            if found is None:
                return None
            swap, support = found
            lines[number - 1] = swap.apply(lines[number - 1])
            replacements = tuple(revisions.find_replacements(file, "\n".join(lines)))
            why = safe_line(f"Use `{swap.new}` instead of `{swap.old}`. {support}", 400)
            return Edit(EditAuthor.RULES, replacements, why) if replacements else None
    return None


def _find_new_path(
    line: str, latest: Card, cards: list[Card], location: Source
) -> tuple[Swap, str] | None:
    """Find what a line's missing path has become, with a sentence that says how that is known."""
    repo = git.root(location.root)
    if repo is None:
        return None
    if agreed := moved_paths.find_swap(line, cards, repo):
        # A template, such as `local.example.yml`, is no new home for a file that each user makes.
        if base_name(agreed.old) != base_name(agreed.new) and git.ignores(repo, agreed.old):
            raise UserError(f"Git ignores `{safe_line(agreed.old)}`: each checkout must make it.")
        runs = f"{len(agreed.sessions)} of {count(agreed.finders, 'run')}"
        return Swap(agreed.old, agreed.new), f"That is where it was, in {runs} that found it."
    return moved_paths.find_rename(latest, location, repo)


def _propose_new_line(cards: list[Card], sources: EditableFiles) -> Edit:
    """Propose a line for a repo's instructions, if most sessions swapped the same two commands."""
    sessions: dict[tuple[str, str], set[str]] = {}
    for card in cards:
        if swap := _find_swapped_command(card):
            sessions.setdefault(swap, set()).add(card.session)
    failed = {card.session for card in cards}
    old, new = max(sessions, key=lambda swap: len(sessions[swap]), default=("", ""))
    if not old or 2 * len(sessions[old, new]) < len(failed):
        raise UserError("The runs do not agree on one command that could be written down.")
    line = f"Use `{new}`, not `{old}`."
    why = f"{line} That passed in {_describe_support(sessions[old, new], failed)}."
    return Edit(
        EditAuthor.RULES, (Replacement(sources.entry, "", f"- {line}"),), safe_line(why, 400)
    )


def _find_swapped_command(card: Card) -> tuple[str, str] | None:
    """Return the one simple command that a fix replaced, and what replaced it."""
    if not (card.fix and card.was_reworded and card.is_of_a_command):
        return None
    failed, passed = (
        [shlex.join(each.prefix + each.words) for each in shell_words.core_segments(command)]
        for command in (card.input, card.fix.input)
    )
    dropped = [command for command in failed if command not in passed]
    added = [command for command in passed if command not in failed]
    if len(dropped) != 1 or len(added) != 1:
        return None
    is_of_one_session = rewording.holds_a_session_value(f"{dropped[0]} {added[0]}")
    is_too_long = len(dropped[0]) + len(added[0]) > MAX_NEW_LINE
    return None if is_of_one_session or is_too_long else (dropped[0], added[0])


def _describe_support(fixed: Collection[str], failed: Collection[str]) -> str:
    return f"{len(fixed)} of {count(len(failed), 'run')} that failed"


def _propose_rewording(cards: list[Card], board: Board, sources: EditableFiles) -> Edit:
    """Propose the failed command as the runs reworded it, or raise `UserError` with why not."""
    fixed_cards = [card for card in reversed(cards) if _has_usable_fix(card)]
    if not fixed_cards:
        raise UserError("No run showed a fix that could be copied into the skill.")

    read = cache(sources.read)
    cards_by_place: dict[tuple[str, tuple[int, ...]], list[Card]] = {}  # by file and line numbers
    for card in fixed_cards:
        name = card.blame.file if card.blame else sources.entry
        if numbers := _find_lines(card, read(name).text):
            cards_by_place.setdefault((name, numbers), []).append(card)
    if not cards_by_place:
        was_blamed = any(card.blame for card in fixed_cards)
        raise UserError("The line has changed since those runs." if was_blamed else NO_LINE)
    # The latest card whose line is still there decides.
    (name, numbers), cards_on_line = next(iter(cards_by_place.items()))

    file = read(name)
    lines = file.text.split("\n")
    for number in reversed(numbers):
        start, end = _find_statement(lines, number)
        old = "\n".join(lines[start:end])
        new, fixed_sessions = _find_agreed_wording(old, cards_on_line, board)
        lines[start:end] = [new]

    blamed_texts = {card.blame and card.blame.text for card in cards_on_line}
    failed = {card.session for card in cards if (card.blame and card.blame.text) in blamed_texts}
    why = (
        f"{_describe_change(old, new)}. That passed in {_describe_support(fixed_sessions, failed)}."
    )
    replacements = tuple(revisions.find_replacements(file, "\n".join(lines)))
    return Edit(EditAuthor.RULES, replacements, safe_line(why))


def _find_lines(card: Card, text: str) -> tuple[int, ...]:
    """Find the number of a card's blamed line or, with none, of each line that gives its command.

    No line is blamed where several give the same command, and then all of them need the fix.
    """
    if card.blame:
        number = find_blamed_line(card, text)
        return (number,) if number else ()
    segments = shell_words.core_segments(card.input)
    if len(segments) != 1:
        return ()
    words = tuple(segments[0].words)
    numbers = set()
    for step, command in steps.parse_steps(text).find_commands_running(steps.program_name(words)):
        fit = command.template.fit(words)
        if fit and fit.is_faithful and fit.is_only_filled:
            numbers.add(step.index + command.offset + 1)
    return tuple(sorted(numbers))


def _describe_change(old: str, new: str) -> str:
    """Say which words to add, drop or swap to turn the old text into the new."""
    added = _find_extra_words(new, old)
    dropped = _find_extra_words(old, new)
    if not added:
        return f"Drop `{dropped}`"
    if not dropped:
        return f"Add `{added}`"
    return f"Use `{added}` instead of `{dropped}`"


def _find_extra_words(text: str, other: str) -> str:
    """Return the words of `text` that `other` lacks, without backticks or closing punctuation."""
    other_words = other.split()
    extra_words = [word for word in text.split() if word not in other_words]
    return " ".join(word.rstrip(".,").strip("`") for word in extra_words)


def _has_usable_fix(card: Card) -> bool:
    """Tell whether a card is of the skill's command or read, which passed once reworded."""
    is_command_or_read = card.is_of_a_command or card.tool == READ_TOOL
    return is_command_or_read and card.is_tied and card.was_reworded


def _find_statement(lines: list[str], line: int) -> tuple[int, int]:
    """Return the slice bounds of a line (counted from 1) and those that backslashes join to it."""
    start = end = line - 1
    while start and lines[start - 1].rstrip().endswith("\\"):
        start -= 1
    while end + 1 < len(lines) and lines[end].rstrip().endswith("\\"):
        end += 1
    return start, end + 1


def _find_agreed_wording(step: str, cards: list[Card], board: Board) -> tuple[str, set[str]]:
    """Return the step as most of the fixes reword it, and the sessions that support that wording.

    Raise `UserError` if the fixes give no wording, or none that most of them agree on.
    """
    sessions_by_wording: dict[str, set[str]] = {}
    reasons = []
    for card in cards:
        session = board.sessions[card.session]
        assert card.fix
        branch = "" if session.branch in ("master", "develop") else session.branch
        # Only the skill's main file has variables that stand for its folder.
        skill_folder = "" if card.blame and card.blame.file != SKILL_FILE else card.owner.path
        workaround = rewording.Workaround(
            card.input,
            card.fix.input,
            session.cwd,
            skill_folder,
            (card.session, branch, *(card.blame.values if card.blame else ())),
        )
        try:
            wording = rewording.reword(step, workaround)
        except UserError as problem:
            reasons.append(str(problem))
        else:
            sessions_by_wording.setdefault(wording, set()).add(card.session)
    wordings = sorted(sessions_by_wording, key=lambda each: -len(sessions_by_wording[each]))
    support = [len(sessions_by_wording[wording]) for wording in wordings]
    if wordings and 2 * support[0] <= sum(support):
        shown = " or ".join(safe_line(wording, 90) for wording in wordings[:2])
        raise UserError(f"The runs' fixes disagree: {shown}")
    if not wordings:
        raise UserError(reasons[0])
    return wordings[0], sessions_by_wording[wordings[0]]
