"""Defines a pattern, which is one cause of trouble in one skill, across all of the skill's runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from retrofit_watch.runs.card import (
    Card,
    CardKind,
    CardOrigin,
    Relevance,
    group_by_event,
    merge_event_cards,
)
from retrofit_watch.runs.cost import TypicalCost
from retrofit_watch.runs.session import Run
from retrofit_watch.runs.user_requests import words_of
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.patterns.filed_findings import Filing
from retrofit_watch.triage.patterns.line_history import TrackedLine
from retrofit_watch.triage.patterns.mends import Mend
from retrofit_watch.triage.store.documents import Decision

RECURRING = 3  # the number of sessions from which a pattern is no longer chance
SEVERAL_RUNS = 2


class Status(Enum):
    """Where a pattern stands, from new to mended and holding."""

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
        """Whether the pattern is new, or has happened again since a decision or a mend."""
        return self in (Status.NEW, Status.SEEN_AGAIN, Status.CAME_BACK)


@dataclass(frozen=True)
class RunCount:
    """A number of runs, and how many of them failed."""

    runs: int
    failing: int


@dataclass(eq=False)
class Pattern:
    """The cards of one skill that share a cause, with the decisions on them and their status."""

    id: str
    cards: list[Card]  # the oldest first
    trail: TrackedLine | None  # the blamed line, if there is one
    verdicts: list[Decision]  # the oldest first
    mutes: list[Decision]  # the oldest first
    notes: list[Decision]  # the oldest first

    # `StatusJudge.judge` fills in the fields below.
    status: Status = Status.NEW
    has_undecided_cards: bool = True  # a verdict on one entry leaves the other sessions' open
    filing: Filing | None = None  # the latest finding in its kit's `TODO.md`
    mend: Mend | None = None  # the latest mend, unless the pattern came back and was then decided
    before_mend: RunCount | None = None  # the runs that reached its step; with no mend, all of them
    since_mend: RunCount | None = None  # the runs that had the mend and put it to the test
    typical_before: TypicalCost | None = None  # the cost of a run of the skill without the mend
    typical_since: TypicalCost | None = None  # the cost of a run of the skill with the mend
    line_has_changed: bool = False  # edited since it last failed, but not in the words that failed
    passed_before: int = 0  # the runs that passed between its last failure and the mend
    returns: list[Card] = field(default_factory=list)  # its cards in runs that had the mend
    old_copies: list[Run] = field(default_factory=list)  # later runs that failed without the mend

    @property
    def skill(self) -> Skill:
        return self.cards[0].skill

    @cached_property
    def originals(self) -> list[Card]:
        """The pattern's cards, one for each transcript record."""
        return _deduplicate_by_record(self.cards)

    @property
    def rule_cards(self) -> list[Card]:
        """The cards that the rules made, one for each transcript record.

        In `originals`, a review's finding can take the place of such a card.
        """
        return _deduplicate_by_record([card for card in self.cards if not card.is_finding])

    @cached_property
    def sessions(self) -> list[list[Card]]:
        """The pattern's cards grouped by session, the best example first, and then the newest."""
        sessions: dict[str, list[Card]] = {}
        for card in sorted(self.originals, key=lambda card: (card.detail_rank, -card.at)):
            if card.session:
                sessions.setdefault(card.session, []).append(card)
        return list(sessions.values())

    @property
    def example(self) -> Card:
        """The card that shows the pattern best or, if the pattern came back, its latest return."""
        return self.returns[-1] if self.returns else self._best_card

    @cached_property
    def _best_card(self) -> Card:
        """The card that tells the most or, for a follow-up, the newest in its commonest wording."""
        if self.cards[0].kind is CardKind.FOLLOW_UP:
            text_counts = Counter(card.text for card in self.originals)
            wording_counts = Counter(map(words_of, text_counts.elements()))

            def commonness(card: Card) -> tuple[int, int, float]:
                return wording_counts[words_of(card.text)], text_counts[card.text], card.at

            return max(self.originals, key=commonness)
        return self.sessions[0][0] if self.sessions else self.cards[0]

    @property
    def display_card(self) -> Card:
        """The example card as it is shown to people."""
        return self.merge_for_display(self.example)

    def merge_for_display(self, card: Card) -> Card:
        """Return a card for display, merging what the rules and a review saw in its event."""
        if not self.finding:
            return card
        return merge_event_cards([card, *self._cards_by_event.get((card.session, card.record), ())])

    @cached_property
    def _cards_by_event(self) -> dict[tuple[str, str], list[Card]]:
        """The pattern's cards, by their session and record."""
        return {(cards[0].session, cards[0].record): cards for cards in group_by_event(self.cards)}

    @cached_property
    def finding(self) -> Card | None:
        """The best of the cards that a review made; of equally good ones, the newest."""
        findings = (card for card in reversed(self.cards) if card.is_finding)
        return min(findings, key=lambda card: card.detail_rank, default=None)

    @property
    def found_by(self) -> list[CardOrigin]:
        """The finders that made the pattern's cards: the rules, a review, or both."""
        return [
            finder for finder in CardOrigin if any(card.finder is finder for card in self.cards)
        ]

    @property
    def is_filed(self) -> bool:
        """Whether the pattern has an open item in its kit's `TODO.md`."""
        return self.filing is not None and not self.filing.closed_at

    @property
    def is_at_a_step(self) -> bool:
        """Whether the blamed line is a step that tool calls carry out.

        The user's words, by contrast, are blamed on a rule that holds for all runs.
        """
        return bool(self.trail) and any(card.tool for card in self.cards)

    @property
    def relevance(self) -> Relevance:
        """How close the best card is to the skill. A doubtful return does not loosen the tie."""
        return self._best_card.relevance

    @property
    def is_tied(self) -> bool:
        return self._best_card.is_tied

    @property
    def is_far(self) -> bool:
        return self._best_card.is_far

    @property
    def is_notable(self) -> bool:
        """Whether the pattern is tied to the skill, or is too frequent in its task to be chance."""
        # A follow-up is no pattern until it recurs, so it needs no count here.
        if self.is_tied or self.cards[0].kind is CardKind.FOLLOW_UP:
            return True
        return not self.is_far and len(self.sessions) >= RECURRING

    @cached_property
    def has_good_evidence(self) -> bool:
        """Whether a review is sure of it, or it recurs and is tied, has a fix or is a request."""
        if self.finding and self.finding.is_tied:
            return True
        if len(self.sessions) < RECURRING or self.is_far:
            return False
        is_a_request = self.cards[0].kind is CardKind.FOLLOW_UP
        return self.is_tied or is_a_request or self._has_a_fix

    @property
    def is_likely(self) -> bool:
        """Whether the pattern is likely to hold a lesson: it is tied, or has good evidence."""
        return self.is_tied or self.has_good_evidence

    @property
    def _has_a_fix(self) -> bool:
        """Whether a changed call surely passed, or several sessions seem to have got round it."""
        fixed = [card for card in self.originals if card.has_a_way_round]
        if any(card.was_reworded and card.fix and not card.fix.is_probable for card in fixed):
            return True
        return len({card.session for card in fixed}) >= SEVERAL_RUNS

    @property
    def had_stopped(self) -> bool:
        """Whether the failures stopped before the mend, so that the mend may not be the reason."""
        return self.passed_before >= SEVERAL_RUNS and not self.returns

    @cached_property
    def lost_calls_and_seconds(self) -> tuple[int, float]:
        """The calls and seconds spent up to each fix, from the first failure that it fixed."""
        cost_by_fix: dict[object, tuple[int, float]] = {}
        for original in self.originals:
            if original.is_copy:
                continue
            card = self.merge_for_display(original)
            if fix := card.fix:
                key = card.session, card.file, fix.line
                cost_by_fix[key] = max(cost_by_fix.get(key, (0, 0)), (fix.calls, fix.seconds))
        costs = cost_by_fix.values()
        return sum(calls for calls, _ in costs), sum(seconds for _, seconds in costs)

    @cached_property
    def first_seen(self) -> float:
        return min(card.at for card in self.originals)

    @cached_property
    def last_seen(self) -> float:
        return max(card.at for card in self.originals)


def _deduplicate_by_record(cards: list[Card]) -> list[Card]:
    """Keep the best card of each record, which forks may have copied. Oldest first, copies last."""
    by_record: dict[str, Card] = {}
    for card in sorted(cards, key=lambda card: (card.is_copy, card.detail_rank)):
        by_record.setdefault(card.record, card)
    return sorted(by_record.values(), key=lambda card: (card.is_copy, card.at))
