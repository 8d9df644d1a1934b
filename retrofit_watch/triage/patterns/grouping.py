"""Which of a skill's cards are one pattern: by the line if one is blamed, else by the complaint."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

from retrofit_watch.runs.card import Card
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
    """`follow_ups` are grouped already. `inherited` are decisions that were made on other cards."""
    cards = sorted(cards, key=lambda each: (each.at, each.session))
    namer, groups = (
        _PatternKeys(cards, follow_ups, history),
        {k: list(v) for k, v in follow_ups.items()},
    )
    for card in cards:
        groups.setdefault(namer.name_of(card), []).append(card)
    _rejoin_outdated(groups)
    trails, patterns = {name: trail for trail, name in reversed(namer.lines.items())}, []
    for name, members in groups.items():
        id_ = hashlib.sha256(f"{members[0].skill.id}\n{name}".encode("utf-8", "replace"))
        found = {each.id: each for card in members for each in decisions_on.get(card.record, ())}
        found.update((each.id, each) for card in members for each in inherited.get(card, ()))
        decisions = sorted(found.values(), key=lambda each: each.at)
        verdicts, mutes, notes = ([e for e in decisions if e.role is role] for role in DecisionKind)
        patterns.append(
            Pattern(id_.hexdigest()[:12], members, trails.get(name), verdicts, mutes, notes)
        )
    return patterns


class _PatternKeys:
    """A finding joins the pattern that it names, or a rule's on its event, or that of its line."""

    def __init__(
        self, oldest_first: Sequence[Card], named: Mapping[str, list[Card]], history: LineHistory
    ) -> None:
        self.lines: dict[TrackedLine, str] = {}
        self._trails = {e: history.trail_of(e.blame) for e in oldest_first if e.blame}
        self._names = {card: name for name, cards in named.items() for card in cards}
        ruled = [each for each in oldest_first if not each.is_finding]
        self._by_record = {each.record: each for each in (*oldest_first, *ruled, *self._names)}
        for card in ruled:  # first, so that no finding changes the id of a rule's pattern
            self._names[card] = self._own_name(card)
        for card in sorted(oldest_first, key=lambda each: each.found_at):
            self.name_of(card)

    def name_of(self, card: Card) -> str:
        way: dict[Card, None] = {}
        while card not in self._names and card not in way:
            way[card] = None
            named = self._by_record.get(card.same_as) if card.same_as else None
            card = named or self._by_record[card.record]
        name = self._names.get(card) or self._own_name(card)
        for each in way:
            self._names[each] = name
            if each in self._trails and not each.same_as:
                self.lines.setdefault(self._trails[each], name)
        return name

    def _own_name(self, card: Card) -> str:
        if card.blame is None:
            return card.fingerprint
        return self.lines.setdefault(self._trails[card], f"line {card.blame.text}")


def _rejoin_outdated(groups: dict[str, list[Card]]) -> None:
    """A better rule may blame what an older one did not. The old card follows its complaint."""
    current = {
        card.fingerprint: name
        for name, members in groups.items()
        for card in members
        if not card.is_outdated
    }
    for name in [name for name, members in groups.items() if all(e.is_outdated for e in members)]:
        if heir := next(filter(None, (current.get(e.fingerprint) for e in groups[name])), None):
            groups[heir][:0] = groups.pop(name)
