"""Each skill's patterns, kept until its cards, its runs, its decisions or its files change."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Run, Session, Version
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.triage.patterns import follow_ups, grouping, kit_decisions
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.patterns.status import StatusJudge
from retrofit_watch.triage.store.documents import Decision


class PatternsBySkill:
    def __init__(
        self,
        versions: Mapping[str, Version],
        locate: Callable[[Skill], Source | None],
        locate_kit: Callable[[Skill], Source | None],
    ) -> None:
        self.histories: dict[Skill, LineHistory] = {}
        self._versions, self._locate, self._locate_kit = versions, locate, locate_kit
        self._kept: dict[Skill, tuple[object, list[Pattern]]] = {}

    @property
    def has_news(self) -> bool:
        return any(each.is_stale for each in list(self.histories.values()))

    def drop_stale(self) -> None:
        self.histories = {
            skill: each
            for skill, each in self.histories.items()
            if not (each.is_stale or each.may_lack_answers)
        }

    def history(self, skill: Skill, runs: Sequence[Run], cards: Sequence[Card]) -> LineHistory:
        uses = [(each.at, passage.version) for each in runs for passage in each.passages]
        uses += ((each.at, each.blame.version) for each in cards if each.blame)
        first_runs = {version: at for at, version in sorted(uses, reverse=True)}
        known = {self._versions[v]: at for v, at in first_runs.items() if v in self._versions}
        kept = self.histories.get(skill)
        if kept is None or kept.first_runs != known or kept.has_moved:
            kept = self.histories[skill] = LineHistory(
                skill.entry, known, partial(self._locate, skill)
            )
        return kept

    def of(
        self,
        skill: Skill,
        runs: Sequence[Run],
        cards: Sequence[Card],
        asked: Sequence[Card],
        decisions_on: Mapping[str, Sequence[Decision]],
        sessions: Mapping[str, Session],
        kit_runs: Sequence[Run],
        kit_cards: Sequence[Card],
    ) -> list[Pattern]:
        history = self.history(skill, runs, cards)
        decisions = [decisions_on.get(card.record) for card in (*cards, *asked)]
        reviews = [sessions[run.session].reviews for run in runs]
        inherited = kit_decisions.inherited(cards, kit_cards, decisions_on) if skill.kit else {}
        inputs = history, runs, cards, asked, decisions, reviews, kit_runs, inherited
        if self._kept.get(skill, (None,))[0] != inputs:
            local = {each.session for each in runs if not sessions[each.session].origin}
            recurring = follow_ups.recurring(asked, local, decisions_on)
            patterns = grouping.group(cards, recurring, decisions_on, inherited, history)
            judge = StatusJudge(
                runs, sessions, decisions_on, history, kit_runs, partial(self._locate_kit, skill)
            )
            for pattern in patterns:
                judge.judge(pattern)
            self._kept[skill] = inputs, patterns
        return self._kept[skill][1]
