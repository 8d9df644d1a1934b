"""Says in one sentence what a card teaches, claiming no more than its evidence shows."""

from __future__ import annotations

import difflib
import re

from retrofit_watch.runs.card import NO_MESSAGE, Card, CardKind, Reason
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.reports import card_words

MAX_QUOTED = 40  # characters
MAX_PATH_IN_A_ROW = 21

# All but the last two names of an absolute path that has five or more.
_DEEP_PATH = re.compile(r"(?<![\w/:.~-])~?(?:/[\w.@+-]+){3,}(?=(?:/[\w.@+-]+){2})")
# What stands before a complaint: a sign, the shell's name and line, or a label such as `fatal:`.
_LABELS = re.compile(
    r"(?:[✗✘✖❌] +|(?:\(eval\)|[\w/]*/sh|[\w/]*(?:ba|z|da)sh|sh)(?::\w+)?:(?: line )?(?:\d+:)? "
    r"|line \d+: |(?i:npm error |(?:error|fatal|failed|refused|blocked|\w+_blocked): +))*"
)
_MISSING_PROGRAM = re.compile(r"command not found: (\S+)|(\S+): (?:command )?not found$")
_NO_SUCH_PATH = re.compile(r"(?i)no such file|(?:file|path) does not exist|no file is at")
_STOPPED_BY = {
    Cause.BLOCKED_BY_HOOK: "A hook blocks",
    Cause.BLOCKED: "Claude Code blocks",
    Cause.REFUSED: "You refused",
}
_SAID = {
    Cause.ABSENCE: "Claude noticed that something was missing",
    Cause.SUBSTITUTION: "Claude did one thing instead of another",
    Cause.CORRECTION: "The user corrected Claude",
    Cause.OBJECTION: "The user objected",
}


def describe_lesson(card: Card) -> str:
    """Return one sentence that names what went wrong."""
    if card.reason is Reason.RETRY:
        return f"Its phases keep being {card.summary[:1].lower()}{card.summary[1:]}"
    if card.is_finding or card.kind is CardKind.FOLLOW_UP:
        return card.summary
    if card.is_far:
        return f"Probably no lesson: {card_words.describe_reason(card)}."
    if card.cause in _SAID:
        return f'{_SAID[card.cause]}: "{card.summary}"'
    if card.cause is Cause.INTERRUPT:
        return card.summary[:1].upper() + card.summary[1:]
    if card.reason is Reason.ARGUMENT:
        return f"{card_words.describe_reason(card)}."
    return _describe_failed_call(card)


def headline(card: Card) -> str:
    """Return the few words that say what went wrong, for a row that has room for little else."""
    if card.kind is CardKind.NARRATION and card.summary == card.quote:
        return f'Claude said "{card.quote}"'
    if card.is_finding or not (card.tool or card.reason is Reason.LOAD):
        return _DEEP_PATH.sub("…", card.summary)
    if path := _find_missing_path(card):
        if len(path) > MAX_PATH_IN_A_ROW:
            path = base_name(path) if "." in base_name(path) else f"…/{base_name(path)}"
        return f"{path} is missing"
    if program := _find_missing_program(card):
        return f"{program} is not installed"
    if card.cause is Cause.REFUSED:
        return card.summary
    complaint = _extract_complaint(card)
    return f"hook: {complaint}" if card.cause is Cause.BLOCKED_BY_HOOK else complaint


def _describe_failed_call(card: Card) -> str:
    """Say which call failed and what it said, or what was missing."""
    if path := _find_missing_path(card):
        if card.reason is Reason.MISSING_LINE:
            return f"Agents keep looking for `{path}`, which does not exist."
        return f"`{path}` does not exist."
    if program := _find_missing_program(card):
        return f"`{program}` is not installed."
    name = card.failed_part or ("" if card.is_of_a_command else card.tool)
    call = f"`{name}`" if name else "a command"
    complaint = _extract_complaint(card)
    if card.cause in _STOPPED_BY:
        has_no_words = card.summary.startswith("refused ")
        return f"{_STOPPED_BY[card.cause]} {call}{'.' if has_no_words else f': {complaint}'}"
    if card.summary.endswith(NO_MESSAGE):
        return f"{card.summary}."
    call = call[0].upper() + call[1:]
    if change := _describe_small_fix(card):
        return f"{call} {change}."
    return f"{call} fails{', though the call exits 0' if card.exited_0 else ''}: {complaint}"


def _extract_complaint(card: Card) -> str:
    """Return a card's summary without the labels and the program's name that come before it."""
    complaint = card.summary
    programs = [each.program for each in shell_words.commands(card.input) if card.is_of_a_command]
    for program in ("", *map(base_name, programs)):
        if not _MISSING_PROGRAM.search(complaint):
            # A script signs with its whole path, before the number of its own line.
            signature = rf"^(?:\S*/(?=\S+: line \d))?{re.escape(program)}: "
            complaint = re.sub(signature, "", complaint)
        if labels := _LABELS.match(complaint):
            complaint = complaint[labels.end() :]
    return _DEEP_PATH.sub("…", complaint or card.summary)


def _find_missing_path(card: Card) -> str:
    """Return the path that a card's call did not find, as the skill writes it if it does."""
    if card.cause is not Cause.NOT_FOUND or not _NO_SUCH_PATH.search(card.summary):
        return ""
    if path := failing_words.find_missing_path(card):
        return path
    if card.skill.is_instructions and shell_words.is_path(card.quote):
        return card.quote
    words = [card.input, card.summary.rpartition(" ")[2]]
    if card.is_of_a_command:
        words = [word for segment in shell_words.commands(card.input) for word in segment.words]
        # A script that signs its complaint is not what is missing.
        is_signed = re.match(r"(\S+): line \d+: \S", card.summary)
        signature = is_signed[1] if is_signed else None
        words = [word for word in words if word in card.summary and word != signature]
    path = max(filter(shell_words.is_path, words), key=len, default="")
    return _DEEP_PATH.sub("…", path.removeprefix("./"))


def _find_missing_program(card: Card) -> str:
    found = _MISSING_PROGRAM.search(card.summary) if card.is_of_a_command else None
    return (found[1] or found[2]) if found else ""


def _describe_small_fix(card: Card) -> str:
    """Say what made a failed command pass, or return "" unless that was one short change."""
    if not (card.fix and card.was_reworded and card.is_of_a_command) or card.fix.is_probable:
        return ""
    before, after = card.input.split(), card.fix.input.split()
    opcodes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    changes = [opcode for opcode in opcodes if opcode[0] != "equal"]
    if len(changes) != 1:
        return ""
    _, old_start, old_end, new_start, new_end = changes[0]
    removed = " ".join(before[old_start:old_end])
    added = " ".join(after[new_start:new_end])
    if max(len(removed), len(added)) > MAX_QUOTED:
        return ""
    if removed and added:
        return f"failed with `{removed}`, and passed with `{added}`"
    return f"passed only with `{added}`" if added else f"passed only without `{removed}`"
