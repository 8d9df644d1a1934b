"""Says in one sentence what a card teaches, claiming no more than its evidence shows."""

from __future__ import annotations

import difflib
import re

from retrofit_watch.runs.card import Card, CardKind, Reason
from retrofit_watch.skills.source import AGENT, INSTRUCTIONS
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.reports import card_words

MAX_QUOTED = 40  # characters

_SUBJECTS = {
    Reason.STEP: "The skill's command",
    Reason.SCRIPT: "The skill's own script",
    Reason.PATH: "A call on one of the skill's paths",
    Reason.NAME: "A tool, agent or skill that the skill names",
    Reason.LOAD: "The skill's load-time command",
    Reason.KIT: "The kit's own program",
    Reason.OWN_TASK: "A call during the skill's task",
}
_FAILED = {
    Cause.NOT_FOUND: "failed because something was missing",
    Cause.USAGE: "was used in a way that it does not accept",
    Cause.TIMEOUT: "timed out",
    Cause.PERMISSION_DENIED: "was denied permission",
    Cause.BLOCKED_BY_HOOK: "was blocked by a hook",
    Cause.BLOCKED: "was blocked by Claude Code",
    Cause.REFUSED: "was refused",
    Cause.EMPTY_RESULT: "gave nothing back",
    Cause.IN_BACKGROUND: "failed in the background",
    Cause.DEPARTURE: "was done another way",
}
_SAID = {
    Cause.ABSENCE: "Claude noticed that something was missing",
    Cause.SUBSTITUTION: "Claude did one thing instead of another",
    Cause.CORRECTION: "The user corrected Claude",
    Cause.OBJECTION: "The user objected to what Claude did",
    Cause.INTERRUPT: "The user interrupted Claude",
}


def describe_lesson(card: Card) -> str:
    """Return one sentence that says what a card teaches."""
    if card.reason is Reason.RETRY:
        return "Its phases keep being retried for the same reason."
    if card.is_finding or card.kind is CardKind.FOLLOW_UP:
        return card.summary
    if card.reason is Reason.MISSING_LINE:
        return f"Agents keep running into this, and no file tells them: {card.summary}"
    if card.is_far:
        return f"Probably no lesson: {card_words.describe_reason(card)}."
    if card.cause in _SAID:
        return f"{_SAID[card.cause]}."
    if card.reason not in _SUBJECTS:
        reason = card_words.describe_reason(card)
        return f"{reason[0].upper()}{reason[1:]}."
    if card.reason is Reason.PATH and card.cause is Cause.NOT_FOUND:
        if card.skill.is_instructions:
            return f"`{card.quote}` does not exist."
        return f"A path that the {card.skill.kind} gives does not exist."
    failed = "failed without saying so in its exit code" if card.exited_0 else "failed"
    subject = _SUBJECTS[card.reason]
    if card.skill.kind in (AGENT, INSTRUCTIONS):
        subject = re.sub(r"(?<=[Tt]he )skill", card.skill.noun, subject)
    return f"{subject} {_describe_small_fix(card) or _FAILED.get(card.cause, failed)}."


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
