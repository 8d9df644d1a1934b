"""Which of a skill's cards are one pattern: by the line if one is blamed, else by the complaint."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence

from retrofit_watch.runs.card import Card
from retrofit_watch.triage.patterns.line_history import LineHistory, Trail
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.store.documents import Decision, Role


def group(
    cards: Sequence[Card], decisions_on: Mapping[str, Sequence[Decision]], history: LineHistory
) -> list[Pattern]:
    groups: dict[str, list[Card]] = {}
    names: dict[Trail, str] = {}
    for card in sorted(cards, key=lambda each: (each.at, each.session)):
        name = card.fingerprint
        if card.blame:
            name = names.setdefault(history.trail_of(card.blame), f"line {card.blame.text}")
        groups.setdefault(name, []).append(card)
    _rejoin_outdated(groups)
    trails, patterns = {name: trail for trail, name in names.items()}, []
    for name, members in groups.items():
        id_ = hashlib.sha256(f"{members[0].skill.id}\n{name}".encode("utf-8", "replace"))
        found = {each.id: each for card in members for each in decisions_on.get(card.record, ())}
        decisions = sorted(found.values(), key=lambda each: each.at)
        verdicts, mutes, notes = ([e for e in decisions if e.role is role] for role in Role)
        patterns.append(
            Pattern(id_.hexdigest()[:12], members, trails.get(name), verdicts, mutes, notes)
        )
    return patterns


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
