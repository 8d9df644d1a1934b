"""A card: one thing that went wrong in a run. Its texts are cleaned, masked and clipped.

These types are stored as they stand, field by field. See `triage.store.codec`.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from typing import Optional

from retrofit_watch.signals import tracker
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.events import SHELLS
from retrofit_watch.transcript.failures import Cause

MAX_TEXT = 4000
MAX_BLAMED_CHARS = 500
NO_MESSAGE = "with no error message"  # ends the summary of a call that failed in silence

_WORD = re.compile(r"""[^\s'"`:,;()\[\]=]+""")
_DIGITS = re.compile(r"\d+")


class CardOrigin(Enum):
    """Who made a card. Reading a session again replaces only the rules' cards."""

    RULES = "rules"
    REVIEW = "review"


class CardKind(Enum):
    TOOL_ERROR = tracker.TOOL_ERROR
    INTERRUPT = tracker.INTERRUPT
    CORRECTION = tracker.CORRECTION
    NARRATION = tracker.NARRATION
    HIDDEN_FAILURE = "hidden_failure"
    OBJECTION = "objection"
    REVIEW = "review"
    FOLLOW_UP = "follow_up"
    DEPARTURE = "departure"  # on stored cards only: no rule finds these

    @property
    def is_hint(self) -> bool:
        """Whether it is something that the hook cannot count."""
        return self in (CardKind.HIDDEN_FAILURE, CardKind.OBJECTION, CardKind.DEPARTURE)

    @property
    def is_point(self) -> bool:
        return not self.is_hint and self not in (CardKind.REVIEW, CardKind.FOLLOW_UP)


class Relevance(Enum):
    """How close a card is to the skill, the closest first."""

    TIED = "tied"
    NEAR = "near"
    FAR = "far"


class Reason(Enum):
    """Why a card is as close to the skill as it is."""

    STEP = "step", Relevance.TIED
    SCRIPT = "script", Relevance.TIED
    HOOK = "hook", Relevance.TIED
    PATH = "path", Relevance.TIED
    NAME = "name", Relevance.TIED
    LOAD = "load", Relevance.TIED
    ARGUMENT = "argument", Relevance.TIED
    KIT = "kit", Relevance.TIED
    WORDS = "words", Relevance.TIED
    SURE = "sure", Relevance.TIED
    UNSURE = "unsure", Relevance.NEAR
    FOLLOW_UP = "follow_up", Relevance.NEAR
    RETRY = "retry", Relevance.NEAR
    OWN_TASK = "own_task", Relevance.NEAR
    NOISE = "noise", Relevance.FAR
    RED_GREEN = "red_green", Relevance.FAR
    PROBE = "probe", Relevance.FAR
    EXPECTED = "expected", Relevance.FAR
    CIRCUMSTANCE = "circumstance", Relevance.FAR
    PAUSE = "pause", Relevance.FAR
    OTHER_TASK = "other_task", Relevance.FAR

    relevance: Relevance

    def __new__(cls, value: str, relevance: Relevance) -> "Reason":
        member = object.__new__(cls)
        member._value_, member.relevance = value, relevance
        return member


class FixKind(Enum):
    """How a later call differed from the one that failed."""

    CHANGED = "changed"
    AFTER_EDITS = "after_edits"
    ON_RETRY = "on_retry"


@dataclass(frozen=True)
class Fix:
    """A later call that passed."""

    line: int
    input: str
    how: FixKind
    is_probable: bool = False  # it has the same aim, but not the same target
    calls: int = 0  # since the failure, this one included
    seconds: float = 0  # since the failure, less the waits for the user


@dataclass(frozen=True)
class Blame:
    """The line of the skill that a card came from."""

    file: str  # within the skill's root
    path: str
    text: str  # as loaded
    version: str  # of that file; empty if no stored text has the line
    index: int  # of the line in that text
    values: tuple[str, ...] = ()  # the parts of `text` that the client may have substituted
    line: Optional[int] = None  # in today's file, once that has been looked up


@dataclass(frozen=True, eq=False)
class Card:
    session: str
    record: str  # what a decision is tied to; the same in a fork's copy, and under any rules
    file: str
    line: int
    at: float

    skill: Skill  # whose it is
    owner: Source  # where that skill was loaded from
    source: Source  # what was loaded last, which may be another skill
    version: str  # of the skill's entry file; empty where no text was recorded

    finder: CardOrigin
    kind: CardKind
    cause: Cause
    reason: Reason
    summary: str
    text: str
    fingerprint: str  # the same wherever this complaint recurs
    tool: str = ""
    input: str = ""
    quote: str = ""  # the few words of the event that made it a card
    blame: Optional[Blame] = None
    fix: Optional[Fix] = None
    noise: bool = False

    # Of a review's finding.
    advice: str = ""
    also: tuple[int, ...] = ()  # other lines of its file that show the same
    same_as: str = ""  # the record of a card whose pattern it joins
    found_at: float = 0

    is_copy: bool = False  # a fork copied its record from another session
    is_orphan: bool = False  # its record is no longer in the transcript
    is_outdated: bool = False  # older rules made it, and today's have not

    @property
    def relevance(self) -> Relevance:
        return self.reason.relevance

    @property
    def is_tied(self) -> bool:
        return self.reason.relevance is Relevance.TIED

    @property
    def is_far(self) -> bool:
        return self.reason.relevance is Relevance.FAR

    @property
    def is_finding(self) -> bool:
        return self.finder is CardOrigin.REVIEW

    @property
    def was_reworded(self) -> bool:
        """Whether a changed call passed where this one failed."""
        return self.fix is not None and self.fix.how is FixKind.CHANGED

    @property
    def thinness(self) -> tuple[bool, ...]:
        """Sorts the card that tells the most first."""
        is_bare = not (self.is_tied or self.is_far or self.was_reworded)
        lacks = is_bare, not self.blame, not self.fix, self.is_copy
        return not self.is_tied, self.is_far, not self.is_finding, *lacks

    @property
    def is_of_a_command(self) -> bool:
        return self.tool in SHELLS

    @property
    def exited_0(self) -> bool:
        is_hidden = self.kind is CardKind.HIDDEN_FAILURE and self.cause is not Cause.IN_BACKGROUND
        return is_hidden and self.is_of_a_command

    def belongs_to(self, watches: Iterable[Watch]) -> bool:
        """The hook counts a point for what was loaded last, though it is another skill's."""
        owner, source, plugin = self.owner, self.source, self.skill.plugin
        return any(
            watch.covers(owner, owner.path, plugin[1] if plugin else "")
            or (watch.mode == "lean" and watch.arg == self.skill.name)  # through a link
            or (source != owner and watch.covers(source, source.path))
            for watch in watches
        )


def by_event(cards: Iterable[Card]) -> list[list[Card]]:
    """A rule and a review that saw one event gave their cards one record. The best is first."""
    found: dict[object, list[Card]] = {}
    for card in cards:
        found.setdefault((card.session, card.record, card.skill), []).append(card)
    return [sorted(e, key=lambda each: each.thinness) if e[1:] else e for e in found.values()]


def as_one(of_an_event: Sequence[Card]) -> Card:
    """For people: the review's lesson, with what the rules know for certain."""
    finding, ruled = (
        next((each for each in of_an_event if each.finder is finder), None)
        for finder in (CardOrigin.REVIEW, CardOrigin.RULES)
    )
    if not (finding and ruled):
        return of_an_event[0]
    return replace(
        finding,
        reason=ruled.reason if ruled.is_tied else finding.reason,
        cause=ruled.cause,
        blame=ruled.blame or finding.blame,
        fix=ruled.fix or finding.fix,
    )


def fingerprint(skill: Skill, cause: Cause, summary: str, tool: str, command: str) -> str:
    """Of the summary less its paths, numbers and ids. A digest, as a summary can be prose."""
    general = _WORD.sub(lambda word: _generalised(word[0]), summary.lower().rstrip("."))
    if cause is Cause.OTHER and tool in SHELLS:  # a pipe hid the status of the same failure
        cause = Cause.NONZERO_EXIT
    traits = [skill.name, cause.value, general]
    if summary.endswith(NO_MESSAGE):  # only the command tells these apart
        traits += (
            base_name(word)
            for each in shell_words.core_segments(command)
            for word in each.words[:2]
        )
    return hashlib.sha256("\n".join(traits).encode("utf-8", "replace")).hexdigest()[:16]


@lru_cache(maxsize=4096)
def _generalised(word: str) -> str:
    if shell_words.is_path(word) or word.startswith("//") or "\\" in word:
        return "<path>"
    is_hex = len(word) >= 7 and not word.strip("0123456789abcdef-…")
    if is_hex or (len(word) >= 7 and word.isalnum() and _DIGITS.search(word)):
        return "0"
    return "0" if len(_DIGITS.findall(word)) > 1 else _DIGITS.sub("0", word)
