"""Builds and caches each skill's patterns, until its cards, runs, decisions or files change."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Run, Session, Version
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.triage.patterns import follow_ups, grouping, kit_decisions, of_instructions
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.patterns.status import StatusJudge
from retrofit_watch.triage.store.documents import Decision


class PatternsBySkill:
    """A cache of each skill's patterns and line history, which outlives any one board."""

    def __init__(
        self,
        versions: Mapping[str, Version],
        locate: Callable[[Skill], Source | None],
        locate_kit: Callable[[Skill], Source | None],
    ) -> None:
        self.histories: dict[Skill, LineHistory] = {}
        self._versions = versions
        self._locate = locate
        self._locate_kit = locate_kit
        # Each skill's patterns, with the inputs that they were built from.
        self._cache: dict[Skill, tuple[object, list[Pattern]]] = {}

    @property
    def has_news(self) -> bool:
        """Whether a file has changed that some skill's line history depends on."""
        return any(history.is_stale for history in list(self.histories.values()))

    def drop_stale(self) -> None:
        """Forget the line histories whose files have changed, or that git may have failed."""
        self.histories = {
            skill: history
            for skill, history in self.histories.items()
            if not (history.is_stale or history.may_lack_answers)
        }

    def history(self, skill: Skill, runs: Sequence[Run], cards: Sequence[Card]) -> LineHistory:
        """Return the skill's line history, rebuilt if its versions or its location have changed."""
        uses = [(run.at, passage.version) for run in runs for passage in run.passages]
        uses += [(card.at, card.blame.version) for card in cards if card.blame]
        first_uses = {version_id: at for at, version_id in sorted(uses, reverse=True)}
        first_runs = {
            self._versions[version_id]: at
            for version_id, at in first_uses.items()
            if version_id in self._versions
        }
        history = self.histories.get(skill)
        if history is None or history.first_runs != first_runs or history.has_moved:
            history = LineHistory(skill.entry, first_runs, partial(self._locate, skill))
            self.histories[skill] = history
        return history

    def get_patterns(
        self,
        skill: Skill,
        runs: Sequence[Run],
        cards: Sequence[Card],
        requests: Sequence[Card],
        decisions_on: Mapping[str, Sequence[Decision]],
        sessions: Mapping[str, Session],
        kit_runs: Sequence[Run],
        kit_cards: Sequence[Card],
    ) -> list[Pattern]:
        """Return the skill's patterns with their statuses, rebuilt only if an input has changed."""
        history = self.history(skill, runs, cards)
        decisions = [decisions_on.get(card.record) for card in (*cards, *requests)]
        reviews = [sessions[run.session].reviews for run in runs]
        inherited = {}
        if skill.kit:
            inherited = kit_decisions.find_inherited(cards, kit_cards, decisions_on)
        inputs = history, runs, cards, requests, decisions, reviews, kit_runs, inherited
        if skill in self._cache:
            cached_inputs, cached_patterns = self._cache[skill]
            if cached_inputs == inputs:
                return cached_patterns

        local_sessions = {run.session for run in runs if not sessions[run.session].origin}
        recurring = follow_ups.find_recurring(requests, local_sessions, decisions_on)
        patterns = grouping.group(cards, recurring, decisions_on, inherited, history)
        if skill.is_instructions:
            patterns = list(filter(of_instructions.is_listed, patterns))
        judge = StatusJudge(
            runs, sessions, decisions_on, history, kit_runs, partial(self._locate_kit, skill)
        )
        for pattern in patterns:
            judge.judge(pattern)
        self._cache[skill] = inputs, patterns
        return patterns
