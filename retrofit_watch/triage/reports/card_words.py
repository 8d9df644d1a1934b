"""The parts of a card in words, the same on screen and in Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from retrofit_watch.runs.card import Card, CardKind, FixKind, Reason
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import repeated
from retrofit_watch.transcript.failures import Cause, FailedResult
from retrofit_watch.transcript.job_tracker import Job

_CAUSES = {
    Cause.NOT_FOUND: "not found",
    Cause.USAGE: "wrong usage",
    Cause.TEST_FAILURE: "failing test",
    Cause.NETWORK: "network",
    Cause.TIMEOUT: "timed out",
    Cause.NONZERO_EXIT: "non-zero exit",
    Cause.PERMISSION_DENIED: "permission denied",
    Cause.BLOCKED_BY_HOOK: "blocked by a hook",
    Cause.BLOCKED: "blocked by the client",
    Cause.REFUSED: "refused by the user",
    Cause.TOOL_MECHANICS: "tool mechanics",
    Cause.OTHER: "error",
    Cause.ABSENCE: "noticed as missing",
    Cause.SUBSTITUTION: '"instead of"',
    Cause.CORRECTION: "corrected by the user",
    Cause.INTERRUPT: "interrupted",
    Cause.EMPTY_RESULT: "empty result",
    Cause.DEPARTURE: "done another way",
    Cause.IN_BACKGROUND: "failed in the background",
    Cause.OBJECTION: "the user objected",
    Cause.FOLLOW_UP: "asked for again and again",
    Cause.REVIEW: "found by review",
}
_REASONS = {
    Reason.STEP: "the skill gives this command",
    Reason.SCRIPT: "this file comes with the skill",
    Reason.HOOK: "a hook of the skill's own plugin blocked a call",
    Reason.PATH: "the skill gives this path",
    Reason.NAME: "the skill names this tool, agent or skill",
    Reason.LOAD: "the skill runs this command as it loads",
    Reason.ARGUMENT: "Claude Code put the skill's argument where a line of it has `$` and a digit",
    Reason.KIT: "this is the kit's own program",
    Reason.WORDS: "these words are about the skill",
    Reason.SURE: "the model that reviewed this run is sure of it",
    Reason.UNSURE: "the model that reviewed this run is not sure",
    Reason.FOLLOW_UP: "you keep asking this after it, so it may lack that step",
    Reason.RETRY: "its phases keep being retried for this, so it may lack that step",
    Reason.OWN_TASK: "it happened in its task, but no line of it was found to blame",
    Reason.NOISE: "every session has such noise",
    Reason.RED_GREEN: "a test or a check found a fault in the code",
    Reason.PROBE: "the agent was only looking",
    Reason.EXPECTED: "the skill expects this, and handles it",
    Reason.CIRCUMSTANCE: "the network, the disk or the repo was in the way",
    Reason.PAUSE: "the user only paused",
    Reason.OTHER_TASK: "the session had moved on to another task",
}
_PASSES = {
    FixKind.CHANGED: "Passed later",
    FixKind.AFTER_EDITS: "The same call passed after edits",
    FixKind.ON_RETRY: "The same call passed on a retry",
}


def collapse(cards: Iterable[Card]) -> list[tuple[Card, int]]:
    """Each distinct error once, with its count, in the order that they first happened."""
    repeats: dict[object, list[Card]] = {}
    for card in cards:
        likeness = (card.source, card.input, card.summary, card.fingerprint, card.relevance)
        repeats.setdefault(likeness, []).append(card)
    return [(min(same, key=lambda each: each.thinness), len(same)) for same in repeats.values()]


def cause(card: Card) -> str:
    return f"exit 0, but {_CAUSES[card.cause]}" if card.exited_0 else _CAUSES[card.cause]


def folded(cards: Iterable[Card]) -> str:
    """`edit before read ×2, "instead of"`."""
    names = Counter(
        (card.kind is CardKind.TOOL_ERROR and FailedResult(card.text).mechanics) or cause(card)
        for card in cards
    )
    return ", ".join(repeated(name, times) for name, times in names.items())


def reason(card: Card) -> str:
    return _REASONS[card.reason]


def at_fault(card: Card) -> str:
    """Whether the skill is."""
    return "probably" if card.is_tied else "probably not" if card.is_far else "perhaps"


def why(card: Card) -> str:
    return f"{at_fault(card).capitalize()} the skill's fault: {reason(card)}"


def fix(card: Card) -> str:
    if card.fix is None:
        return "No verified fix"
    what = "Probable fix" if card.fix.is_probable else _PASSES[card.fix.how]
    return f"{what}, transcript line {card.fix.line}"


def job(given: Job) -> str:
    return " · ".join(filter(None, (given.name, given.ending and given.ending.value)))


def skill(card: Card) -> str:
    """A point's is what was loaded last, as the hook counts. A hint's is the one it is about."""
    if card.skill.is_one_file:
        return card.skill.name
    return safe_line((card.owner if card.kind.is_hint else card.source).name)
