"""What a card teaches, in one sentence. It claims no more than the card's evidence shows."""

from __future__ import annotations

import difflib
import re

from retrofit_watch.runs.card import Card, CardKind, Reason
from retrofit_watch.skills.source import AGENT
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


def sentence(card: Card) -> str:
    if card.reason is Reason.RETRY:
        return "Its phases keep being retried for the same reason."
    if card.is_finding or card.kind is CardKind.FOLLOW_UP:
        return card.summary
    if card.is_far:
        return f"Probably no lesson: {card_words.reason(card)}."
    if card.cause in _SAID:
        return f"{_SAID[card.cause]}."
    if card.reason not in _SUBJECTS:
        reason = card_words.reason(card)
        return f"{reason[0].upper()}{reason[1:]}."
    if card.reason is Reason.PATH and card.cause is Cause.NOT_FOUND:
        return f"A path that the {card.skill.kind} gives does not exist."
    failed = "failed without saying so in its exit code" if card.exited_0 else "failed"
    subject = _SUBJECTS[card.reason]
    if card.skill.kind == AGENT:
        subject = re.sub(r"(?<=[Tt]he )skill", "agent", subject)
    return f"{subject} {_passed_only(card) or _FAILED.get(card.cause, failed)}."


def _passed_only(card: Card) -> str:
    """Where a later call passed, and differs in one short place."""
    if not (card.fix and card.was_reworded and card.is_of_a_command) or card.fix.is_probable:
        return ""
    before, after = card.input.split(), card.fix.input.split()
    changes = difflib.SequenceMatcher(None, before, after, False).get_opcodes()
    found = [(before[a:b], after[c:d]) for how, a, b, c, d in changes if how != "equal"]
    lost, gained = map(" ".join, found[0]) if len(found) == 1 else ("", "")
    if not 0 < max(len(lost), len(gained)) <= MAX_QUOTED:
        return ""
    if lost and gained:
        return f"failed with `{lost}`, and passed with `{gained}`"
    return f"passed only with `{gained}`" if gained else f"passed only without `{lost}`"
