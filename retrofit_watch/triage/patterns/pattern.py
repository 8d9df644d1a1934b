"""A pattern: one cause in one skill, across all its runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from retrofit_watch.runs.card import Card, CardKind, CardOrigin, Relevance, as_one, by_event
from retrofit_watch.runs.cost import TypicalCost
from retrofit_watch.runs.session import Run
from retrofit_watch.runs.user_requests import words_of
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.patterns.filed_findings import Filing
from retrofit_watch.triage.patterns.line_history import TrackedLine
from retrofit_watch.triage.patterns.mends import Mend
from retrofit_watch.triage.store.documents import Decision

RECURRING = 3  # sessions
SEVERAL_RUNS = 2


class Status(Enum):
    NEW = "new"
    DECIDED = "decided"
    SEEN_AGAIN = "seen_again"
    MENDED = "mended"
    HOLDING = "holding"
    OLD_COPY = "old_copy"
    CAME_BACK = "came_back"
    FILED = "filed"
    MUTED = "muted"

    @property
    def is_news(self) -> bool:
        return self in (Status.NEW, Status.SEEN_AGAIN, Status.CAME_BACK)


@dataclass(frozen=True)
class RunCount:
    """Some runs, and how many of them failed."""

    runs: int
    failing: int


@dataclass(eq=False)
class Pattern:
    id: str
    cards: list[Card]  # the oldest first
    trail: TrackedLine | None  # its line, if one is blamed
    verdicts: list[Decision]  # the oldest first, as are the next two
    mutes: list[Decision]
    notes: list[Decision]

    # What `status.judge` finds.
    status: Status = Status.NEW
    filing: Filing | None = None  # the latest finding in its kit's `TODO.md`
    mend: Mend | None = None  # the latest, unless that is spent
    before_mend: RunCount | None = None  # the runs that reached its step; with no mend, all of them
    since_mend: RunCount | None = None
    typical_before: TypicalCost | None = None  # a run of the skill without the mend, and with it
    typical_since: TypicalCost | None = None
    line_has_changed: bool = False  # since it last failed, but not in the words that did
    passed_before: int = 0  # the runs that passed between its last failure and the mend
    returns: list[Card] = field(default_factory=list)  # in runs that had the mend
    old_copies: list[Run] = field(default_factory=list)  # that failed since, for want of it

    @property
    def skill(self) -> Skill:
        return self.cards[0].skill

    @cached_property
    def originals(self) -> list[Card]:
        return _each_record_once(self.cards)

    @property
    def ruled(self) -> list[Card]:
        """The same, of the rules' cards alone. Among the originals, a finding stands for one."""
        return _each_record_once([each for each in self.cards if not each.is_finding])

    @cached_property
    def sessions(self) -> list[list[Card]]:
        """Its cards in each session. The best example comes first, and of those the newest."""
        sessions: dict[str, list[Card]] = {}
        for card in sorted(self.originals, key=lambda each: (each.thinness, -each.at)):
            if card.session:
                sessions.setdefault(card.session, []).append(card)
        return list(sessions.values())

    @property
    def example(self) -> Card:
        """The best; of a pattern that came back, the latest time that it did."""
        return self.returns[-1] if self.returns else self._best

    @cached_property
    def _best(self) -> Card:
        if self.cards[0].kind is CardKind.FOLLOW_UP:  # in its commonest wording
            texts = Counter(each.text for each in self.originals)
            words = Counter(map(words_of, texts.elements()))
            return max(self.originals, key=lambda e: (words[words_of(e.text)], texts[e.text], e.at))
        return self.sessions[0][0] if self.sessions else self.cards[0]

    @property
    def lead(self) -> Card:
        return self.told(self.example)

    def told(self, card: Card) -> Card:
        """One of its cards for people, with what the other finder saw in the same event."""
        if not self.finding:
            return card
        return as_one([card, *self._by_event.get((card.session, card.record), ())])

    @cached_property
    def _by_event(self) -> dict[tuple[str, str], list[Card]]:
        return {(each[0].session, each[0].record): each for each in by_event(self.cards)}

    @cached_property
    def finding(self) -> Card | None:
        """The best of a review's, and of those the newest."""
        found = (each for each in reversed(self.cards) if each.is_finding)
        return min(found, key=lambda each: each.thinness, default=None)

    @property
    def found_by(self) -> list[CardOrigin]:
        return [
            finder for finder in CardOrigin if any(each.finder is finder for each in self.cards)
        ]

    @property
    def is_filed(self) -> bool:
        return self.filing is not None and not self.filing.closed_at

    @property
    def is_at_a_step(self) -> bool:
        """Its line is one that calls take. The user's words are blamed on a rule for all runs."""
        return bool(self.trail) and any(each.tool for each in self.cards)

    @property
    def relevance(self) -> Relevance:
        """At its closest: a doubtful return does not loosen it."""
        return self._best.relevance

    @property
    def is_tied(self) -> bool:
        return self._best.is_tied

    @property
    def is_far(self) -> bool:
        return self._best.is_far

    @property
    def is_notable(self) -> bool:
        """It is tied to the skill, or recurs too often in the skill's task to be chance."""
        is_asked_for = (
            self.cards[0].kind is CardKind.FOLLOW_UP
        )  # which is no pattern until it recurs
        return self.is_tied or is_asked_for or (not self.is_far and len(self.sessions) >= RECURRING)

    @property
    def had_stopped(self) -> bool:
        """Before its mend, which then may not be why it holds."""
        return self.passed_before >= SEVERAL_RUNS and not self.returns

    @cached_property
    def lost(self) -> tuple[int, float]:
        """The calls and the seconds up to each fix, from the first failure that it fixed."""
        fixes: dict[object, tuple[int, float]] = {}
        for card in (self.told(each) for each in self.originals if not each.is_copy):
            if fix := card.fix:
                key = card.session, card.file, fix.line
                fixes[key] = max(fixes.get(key, (0, 0)), (fix.calls, fix.seconds))
        return sum(each[0] for each in fixes.values()), sum(each[1] for each in fixes.values())

    @cached_property
    def first_seen(self) -> float:
        return min(card.at for card in self.originals)

    @cached_property
    def last_seen(self) -> float:
        return max(card.at for card in self.originals)


def _each_record_once(cards: list[Card]) -> list[Card]:
    """Though forks have copied it."""
    records: dict[str, Card] = {}
    for card in sorted(cards, key=lambda each: (each.is_copy, each.thinness)):
        records.setdefault(card.record, card)
    return sorted(records.values(), key=lambda each: (each.is_copy, each.at))
