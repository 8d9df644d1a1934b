"""The Patterns tab: a row for each cause, however many sessions met it."""

from collections.abc import Sequence

from retrofit_watch.evidence import cards
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage import history
from retrofit_watch.triage.model import Status
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch_tui.tabs import ages, entry, names
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.tab import Card, Row, Subject, Tab

MUTED = "Muted: this counts as noise. m unmutes it."
FLAGS = {Status.CAME_BACK: "came back", Status.SEEN_AGAIN: "seen again"}


class PatternsTab(Tab):
    name = "Patterns"
    heading = "Most widespread first"

    @property
    def figure(self) -> str:
        return str(sum(pattern.wants_a_decision for pattern in self.board.patterns.values()))

    def keys(self, query: Query) -> list[str]:
        """The muted ones come last, so that they can be unmuted."""
        return [
            pattern.id
            for pattern in self.board.ranked_patterns
            if (pattern.wants_a_decision or pattern.mutes)
            and (not query or self._fits(pattern, query))
        ]

    def row(self, key: str) -> Row:
        pattern = self.board.patterns[key]
        age = ages.short(pattern.last_seen, self.triage.clock())
        return Row(
            name=pattern.skill.name,
            where="muted" if pattern.mutes else cards.cause_of(pattern.example.point),
            figures=f"{len(pattern.sessions)}× {age:>3}" if pattern.sessions else "",
            note=entry.headline(pattern.example.point),
            flag=FLAGS.get(pattern.status, ""),
            quiet=bool(pattern.mutes),
        )

    def subject(self, key: str) -> Subject:
        pattern, now = self.board.patterns[key], self.triage.clock()
        if not pattern.sessions:
            summary = pattern.example.point.summary
            return Subject(pattern.skill.name, [], [MUTED, summary, "No card of it is left."])
        first, last = (ages.ago(moment, now) for moment in (pattern.first_seen, pattern.last_seen))
        intro = [f"Seen {last}." if first == last else f"First seen {first}, last {last}."]
        if pattern.mutes:
            intro = [MUTED]
        elif pattern.status is Status.CAME_BACK:
            intro.insert(0, entry.CAME_BACK)
        for verdict in history.lessons(pattern.verdicts):
            intro.append(f"Noted {ages.ago(verdict.at, now)}: {verdict.note}")
        examples = [(self.board.case_of(each[0]), each[0], len(each)) for each in pattern.sessions]
        return Subject(
            title=f"{pattern.skill.name} · {count(len(examples), 'session')}",
            cases=[case for case, _, _ in examples],
            intro=intro,
            cards=[
                Card(case, each, n, names.caption(case.entry, now)) for case, each, n in examples
            ],
        )

    def records(self, keys: Sequence[str]) -> set[str]:
        return {each.point.record for key in keys for each in self.board.patterns[key].sightings}

    def pattern_ids(self, card: Card | None) -> list[str]:
        return self.chosen()

    def decide(self, keys: Sequence[str], outcome: Outcome | None) -> str:
        receipt = self._did(keys[0], self.triage.decide(keys, outcome))
        report = [f"{entries(len(receipt.finished))} done." if receipt.finished else "Decided."]
        for number, why in (
            (receipt.undecided, "another pattern to decide"),
            (receipt.unread, "an unreadable file"),
        ):
            if number:
                remain = "remains" if number == 1 else "remain"
                report.append(
                    f"{number if receipt.finished else entries(number)} {remain}, with {why}."
                )
        return " ".join([*report, "u undoes it."])

    def when_empty(self) -> list[str]:
        pending = self.board.pending.values()
        if not all(case.is_read for case in pending):
            return ["Reading the transcripts…"]
        if not pending:
            return ["No patterns.", "They are the causes that pending entries have in common."]
        return [
            "Every pattern is decided.",
            f"The queue still has {entries(len(pending))} with only noise, or no evidence to read.",
            "Press 1 to see them. There, A selects the hopeless ones and d marks them done.",
        ]

    def _fits(self, pattern: Pattern, query: Query) -> bool:
        return any(query.matches(self.board.case_of(s).entry, [s]) for s in pattern.sightings)
