"""Defines the card, which describes one thing that went wrong in a run.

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
    """The kind of event that a card was made of."""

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
        """Whether this kind is friction that the rules find but the hook cannot count."""
        return self in (CardKind.HIDDEN_FAILURE, CardKind.OBJECTION, CardKind.DEPARTURE)

    @property
    def is_point(self) -> bool:
        """Whether the hook counts this kind as a point of friction."""
        return not self.is_hint and self not in (CardKind.REVIEW, CardKind.FOLLOW_UP)


class Relevance(Enum):
    """How close a card is to the skill. The closest comes first."""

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
    PASSED_OVER = "passed_over", Relevance.NEAR
    FOLLOW_UP = "follow_up", Relevance.NEAR
    RETRY = "retry", Relevance.NEAR
    MISSING_LINE = "missing_line", Relevance.NEAR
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
        member._value_ = value
        member.relevance = relevance
        return member


class FixKind(Enum):
    """How a later call differed from the one that failed."""

    CHANGED = "changed"
    AFTER_EDITS = "after_edits"
    AFTER_A_COMMAND = "after_a_command"
    ON_RETRY = "on_retry"


@dataclass(frozen=True)
class Fix:
    """A later call that passed where a card's call had failed."""

    line: int
    input: str
    how: FixKind
    is_probable: bool = False  # it has the same aim, but not the same target
    calls: int = 0  # the number of calls since the failure, this one included
    seconds: float = 0  # the time since the failure, less the waits for the user
    remedy: str = ""  # the command after which the same call passed


@dataclass(frozen=True)
class Blame:
    """The line of the skill that a card came from."""

    file: str  # the file's path within the skill's root
    path: str
    text: str  # the line as it was loaded
    version: str  # the id of the file's version; empty if no stored text has the line
    index: int  # the line's index in that version
    values: tuple[str, ...] = ()  # the parts of `text` that the client may have substituted
    line: Optional[int] = None  # the line's number in today's file, once looked up


@dataclass(frozen=True, eq=False)
class Card:
    """One thing that went wrong in a run. Its texts are cleaned, masked and clipped."""

    session: str
    record: str  # the id that decisions are tied to; the same in a fork, and under any rules
    file: str
    line: int
    at: float

    skill: Skill  # the skill that the card is about
    owner: Source  # where that skill was loaded from
    source: Source  # what was loaded last, which may be another skill
    version: str  # the id of the version of the skill's entry file; empty if no text was recorded

    finder: CardOrigin
    kind: CardKind
    cause: Cause
    reason: Reason
    summary: str
    text: str
    fingerprint: str  # a digest that is the same wherever this complaint recurs
    tool: str = ""
    input: str = ""
    quote: str = ""  # the few words of the event that made it a card
    failed_part: str = ""  # the program that failed, with its subcommands, if that is known
    blame: Optional[Blame] = None
    fix: Optional[Fix] = None
    ended_the_run: bool = False  # it is of a call, and the agent made no other after it
    noise: bool = False

    # Only a review's finding has these.
    advice: str = ""
    also: tuple[int, ...] = ()  # other lines of the transcript file that show the same problem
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
        """Whether the card is tied to the skill, which is the closest relevance."""
        return self.reason.relevance is Relevance.TIED

    @property
    def is_far(self) -> bool:
        """Whether the card is far from the skill, which is the lowest relevance."""
        return self.reason.relevance is Relevance.FAR

    @property
    def is_finding(self) -> bool:
        """Whether a review made the card, rather than a rule."""
        return self.finder is CardOrigin.REVIEW

    @property
    def was_reworded(self) -> bool:
        """Whether a changed call passed where this one failed."""
        return self.fix is not None and self.fix.how is FixKind.CHANGED

    @property
    def has_a_way_round(self) -> bool:
        """Whether the agent got past the failure by a changed call, or by another one first."""
        return self.was_reworded or bool(self.fix and self.fix.remedy)

    @property
    def detail_rank(self) -> tuple[bool, ...]:
        """A sort key that puts the most informative card first."""
        is_only_near = not (self.is_tied or self.is_far or self.has_a_way_round)
        return (
            not self.is_tied,
            self.is_far,
            not self.is_finding,
            is_only_near,
            not self.blame,
            not self.fix,
            self.fix is not None and self.fix.is_probable,
            self.is_copy,
        )

    @property
    def is_of_a_command(self) -> bool:
        """Whether the card's call ran a shell command."""
        return self.tool in SHELLS

    @property
    def exited_0(self) -> bool:
        """Whether the card is of a command that failed although its exit status was 0."""
        is_hidden = self.kind is CardKind.HIDDEN_FAILURE and self.cause is not Cause.IN_BACKGROUND
        return is_hidden and self.is_of_a_command

    def belongs_to(self, watches: Iterable[Watch]) -> bool:
        """Tell whether any of the watches covers the card's skill, or the source loaded last.

        The hook counts a point for what was loaded last, even if the card is another skill's.
        """
        owner, source, plugin = self.owner, self.source, self.skill.plugin
        plugin_name = plugin[1] if plugin else ""
        return any(
            watch.covers(owner, owner.path, plugin_name)
            or (watch.mode == "lean" and watch.arg == self.skill.name)  # loaded through a link
            or (source != owner and watch.covers(source, source.path))
            for watch in watches
        )


def group_by_event(cards: Iterable[Card]) -> list[list[Card]]:
    """Group the cards by event and skill, with the most informative card first in each group.

    A rule and a review that saw the same event gave their cards the same record.
    """
    groups: dict[object, list[Card]] = {}
    for card in cards:
        groups.setdefault((card.session, card.record, card.skill), []).append(card)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda card: card.detail_rank)
    return list(groups.values())


def merge_event_cards(event_cards: Sequence[Card]) -> Card:
    """Merge an event's cards for display: the review's lesson, with what the rules know for sure.

    Unless both a review and a rule made a card, return the first card.
    """
    finding = next((card for card in event_cards if card.finder is CardOrigin.REVIEW), None)
    rule_card = next((card for card in event_cards if card.finder is CardOrigin.RULES), None)
    if not (finding and rule_card):
        return event_cards[0]
    return replace(
        finding,
        reason=rule_card.reason if rule_card.is_tied else finding.reason,
        cause=rule_card.cause,
        blame=rule_card.blame or finding.blame,
        fix=rule_card.fix or finding.fix,
        failed_part=rule_card.failed_part,
    )


def fingerprint(skill: Skill, cause: Cause, summary: str, tool: str, command: str) -> str:
    """Digest a complaint's skill, cause and summary, ignoring paths, numbers and ids.

    The result is a digest because a summary can be prose, which is not stored.
    """
    general = _WORD.sub(lambda word: _generalise(word[0]), summary.lower().rstrip("."))
    if cause is Cause.OTHER and tool in SHELLS:  # a pipe hid the status of the same failure
        cause = Cause.NONZERO_EXIT
    traits = [skill.name, cause.value, general]
    if summary.endswith(NO_MESSAGE):  # only the command tells silent failures apart
        for segment in shell_words.core_segments(command):
            traits.extend(base_name(word) for word in segment.words[:2])
    return hashlib.sha256("\n".join(traits).encode("utf-8", "replace")).hexdigest()[:16]


@lru_cache(maxsize=4096)
def _generalise(word: str) -> str:
    """Replace a path with `<path>`, and an id or the digits in a word with `0`."""
    if shell_words.is_path(word) or word.startswith("//") or "\\" in word:
        return "<path>"
    is_hex = len(word) >= 7 and not word.strip("0123456789abcdef-…")
    if is_hex or (len(word) >= 7 and word.isalnum() and _DIGITS.search(word)):
        return "0"
    return "0" if len(_DIGITS.findall(word)) > 1 else _DIGITS.sub("0", word)
