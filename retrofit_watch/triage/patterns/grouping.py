"""Groups a skill's cards into patterns: by the line if one is blamed, or else by the complaint."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.triage.patterns import of_instructions
from retrofit_watch.triage.patterns.line_history import LineHistory, TrackedLine
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.documents import Decision, DecisionKind


def group(
    cards: Sequence[Card],
    follow_ups: Mapping[str, list[Card]],
    decisions_on: Mapping[str, Sequence[Decision]],
    inherited: Mapping[Card, Sequence[Decision]],
    history: LineHistory,
) -> list[Pattern]:
    """Group a skill's cards into patterns, and give each pattern the decisions on its cards.

    `follow_ups` are grouped already. `inherited` are decisions that were made on other cards.
    """
    cards = sorted(cards, key=lambda card: (card.at, card.session))
    namer = _PatternNamer(cards, follow_ups, history)
    groups = {name: list(requests) for name, requests in follow_ups.items()}
    for card in cards:
        groups.setdefault(namer.assign_name(card), []).append(card)
    _merge_outdated_groups(groups)
    trails = {name: trail for trail, name in reversed(namer.names_by_line.items())}

    patterns = []
    for name, members in groups.items():
        digest = hashlib.sha256(f"{members[0].skill.id}\n{name}".encode("utf-8", "replace"))
        decisions = _collect_decisions(members, decisions_on, inherited)
        pattern = Pattern(
            id=digest.hexdigest()[:12],
            cards=members,
            trail=trails.get(name),
            verdicts=[decision for decision in decisions if decision.role is DecisionKind.VERDICT],
            mutes=[decision for decision in decisions if decision.role is DecisionKind.MUTE],
            notes=[decision for decision in decisions if decision.role is DecisionKind.NOTE],
        )
        patterns.append(pattern)
    return patterns


def _collect_decisions(
    cards: list[Card],
    decisions_on: Mapping[str, Sequence[Decision]],
    inherited: Mapping[Card, Sequence[Decision]],
) -> list[Decision]:
    """List the decisions that were made on these cards or inherited by them, the oldest first."""
    by_id = {}
    for card in cards:
        for decision in decisions_on.get(card.record, ()):
            by_id[decision.id] = decision
    for card in cards:
        for decision in inherited.get(card, ()):
            by_id[decision.id] = decision
    return sorted(by_id.values(), key=lambda decision: decision.at)


class _PatternNamer:
    """Gives each card the name of its pattern.

    A review's finding joins the pattern that it names, or else that of a rule's card on the same
    event, or else that of its line.
    """

    def __init__(
        self,
        oldest_first: Sequence[Card],
        follow_ups: Mapping[str, list[Card]],
        history: LineHistory,
    ) -> None:
        self.names_by_line: dict[TrackedLine, str] = {}
        self._trails = {card: history.trail_of(card.blame) for card in oldest_first if card.blame}
        self._names = {card: name for name, cards in follow_ups.items() for card in cards}
        rule_cards = [card for card in oldest_first if not card.is_finding]
        self._by_record = {card.record: card for card in (*oldest_first, *rule_cards, *self._names)}
        # The rules' cards are named first, so that no finding changes the id of a rule's pattern.
        for card in rule_cards:
            self._names[card] = self._name_by_cause(card)
        for card in sorted(oldest_first, key=lambda card: card.found_at):
            self.assign_name(card)

    def assign_name(self, card: Card) -> str:
        """Return the name of the card's pattern, following the cards that it is the same as."""
        visited: dict[Card, None] = {}  # an ordered set
        while card not in self._names and card not in visited:
            visited[card] = None
            if card.same_as and card.same_as in self._by_record:
                card = self._by_record[card.same_as]
            else:
                card = self._by_record[card.record]
        name = self._names.get(card) or self._name_by_cause(card)
        for member in visited:
            self._names[member] = name
            if member in self._trails and not member.same_as:
                self.names_by_line.setdefault(self._trails[member], name)
        return name

    def _name_by_cause(self, card: Card) -> str:
        """Name a card's pattern after its blamed line or, with no blame, after its complaint."""
        if card.reason is Reason.MISSING_LINE:
            return of_instructions.name_missing_line(card)
        if card.blame is None:
            return card.fingerprint
        return self.names_by_line.setdefault(self._trails[card], f"line {card.blame.text}")


def _merge_outdated_groups(groups: dict[str, list[Card]]) -> None:
    """Merge each group of outdated cards into the current group with the same complaint, if any.

    A better rule may blame a line where an older rule did not, and so name the group differently.
    """
    current_names = {
        card.fingerprint: name
        for name, members in groups.items()
        for card in members
        if not card.is_outdated
    }
    outdated_names = [
        name for name, members in groups.items() if all(card.is_outdated for card in members)
    ]
    for name in outdated_names:
        for card in groups[name]:
            if heir := current_names.get(card.fingerprint):
                groups[heir] = groups.pop(name) + groups[heir]
                break
