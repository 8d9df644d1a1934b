"""Words the parts of a card, so that they read the same on screen and in Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from retrofit_watch.runs.card import Card, CardKind, FixKind, Reason
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import repeated
from retrofit_watch.transcript.failures import Cause, FailedResult
from retrofit_watch.transcript.job_name_and_ending import Job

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
    Reason.PASSED_OVER: "it happened once, and the model that reviewed this run did not pick it",
    Reason.FOLLOW_UP: "you keep asking this after it, so it may lack that step",
    Reason.RETRY: "its phases keep being retried for this, so it may lack that step",
    Reason.MISSING_LINE: "it keeps happening in this repo, and no file tells the agent",
    Reason.OWN_TASK: "it happened in its task, but no line of it was found to blame",
    Reason.NOISE: "every session has such noise",
    Reason.RED_GREEN: "a test or a check found a fault in the code",
    Reason.PROBE: "the agent was only looking",
    Reason.EXPECTED: "the skill expects this, and handles it",
    Reason.CIRCUMSTANCE: "the network, the disk or the repo was in the way",
    Reason.PAUSE: "the user only paused",
    Reason.OTHER_TASK: "the session had moved on to another task",
}
PASSES = {
    FixKind.CHANGED: "Passed later",
    FixKind.AFTER_EDITS: "The same call passed after edits",
    FixKind.AFTER_A_COMMAND: "The same call passed after another command",
    FixKind.ON_RETRY: "The same call passed on a retry",
}


def collapse(cards: Iterable[Card]) -> list[tuple[Card, int]]:
    """Return the best card of each distinct error with its count, in order of first occurrence."""
    repeats: dict[object, list[Card]] = {}
    for card in cards:
        key = (card.source, card.input, card.summary, card.fingerprint, card.relevance)
        repeats.setdefault(key, []).append(card)
    return [
        (min(group, key=lambda card: card.detail_rank), len(group)) for group in repeats.values()
    ]


def describe_cause(card: Card) -> str:
    """Name a card's cause in a few words, such as "not found"."""
    return f"exit 0, but {_CAUSES[card.cause]}" if card.exited_0 else _CAUSES[card.cause]


def summarise_causes(cards: Iterable[Card]) -> str:
    """Count the cards by cause in one line, such as `edit before read ×2, "instead of"`."""
    names = Counter[str]()
    for card in cards:
        mechanics = FailedResult(card.text).mechanics if card.kind is CardKind.TOOL_ERROR else ""
        names[mechanics or describe_cause(card)] += 1
    return ", ".join(repeated(name, times) for name, times in names.items())


def describe_reason(card: Card) -> str:
    """Return a clause that says why a card is, or is not, tied to its skill."""
    return _REASONS[card.reason]


def describe_fault(card: Card) -> str:
    """Say whether the skill is at fault: "probably", "perhaps" or "probably not"."""
    if card.is_tied:
        return "probably"
    if card.is_far:
        return "probably not"
    return "perhaps"


def explain_fault(card: Card) -> str:
    """Say how likely it is that the skill is at fault, and why."""
    return f"{describe_fault(card).capitalize()} the skill's fault: {describe_reason(card)}"


def describe_fix(card: Card) -> str:
    """Say whether a later call fixed the failure, and on which line of the transcript."""
    if card.fix is None:
        return "No verified fix"
    label = "Probable fix" if card.fix.is_probable else PASSES[card.fix.how]
    return f"{label}, transcript line {card.fix.line}"


def describe_job(session_job: Job) -> str:
    """Return a job's name and how the job ended, as far as either is known."""
    parts = [session_job.name]
    if session_job.ending:
        parts.append(session_job.ending.value)
    return " · ".join(part for part in parts if part)


def name_skill(card: Card) -> str:
    """Return the name of the skill to show beside a card.

    A point goes under the skill that was loaded last, as the hook counts it. A hint goes under the
    skill that it is about.
    """
    if card.skill.is_one_file:
        return card.skill.name
    source = card.owner if card.kind.is_hint else card.source
    return safe_line(source.name)
