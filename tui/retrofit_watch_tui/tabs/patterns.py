"""The Patterns tab: a row for each cause, however many sessions met it."""

from collections.abc import Sequence

from retrofit_watch.evidence import cards
from retrofit_watch.evidence.model import Relevance
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage import history
from retrofit_watch.triage.model import Status
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch_tui.tabs import ages, entry, names
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.tab import DIVIDER, Card, Row, Subject, Tab

MUTED = "Muted: this counts as noise. m unmutes it."
FLAGS = {Status.CAME_BACK: "came back", Status.SEEN_AGAIN: "seen again"}
FOLD = DIVIDER + "near"
NEAR = (
    "These happened in a skill's own task, but nothing ties them to its text.",
    "Few of them hold a lesson. f unfolds or folds them.",
)


class PatternsTab(Tab):
    name = "Patterns"
    heading = "Most widespread first"
    is_unfolded = False

    @property
    def figure(self) -> str:
        return str(
            sum(each.wants_a_decision and _is_tied(each) for each in self.board.patterns.values())
        )

    def keys(self, query: Query) -> list[str]:
        """A filter sees through the fold. The muted ones come last, so that they can be unmuted."""
        ranked = self.board.ranked_patterns
        listed = (
            ranked if query.is_about_cards else [p for p in ranked if p.wants_a_decision or p.mutes]
        )
        if query:
            return [each.id for each in listed if self._fits(each, query)]
        near = [each.id for each in self._near()]
        return [
            *(each.id for each in listed if _is_tied(each) and not each.mutes),
            *([FOLD] if near else []),
            *(near if self.is_unfolded else []),
            *(each.id for each in listed if each.mutes),
        ]

    def every_key(self) -> list[str]:
        return [pattern.id for pattern in self.board.ranked_patterns]

    def toggle_fold(self) -> bool:
        self.is_unfolded = not self.is_unfolded
        if near := self._near():
            self.cursor = near[0].id if self.is_unfolded else FOLD
        return True

    def row(self, key: str) -> Row:
        if key == FOLD:
            sign = "−" if self.is_unfolded else "+"
            return Row(
                "", "", "", f"{sign} {len(self._near())} near the skill, not tied (f)", quiet=True
            )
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
        if key == FOLD:
            return Subject("Near the skill", [], list(NEAR))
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
                Card(
                    case,
                    each,
                    n,
                    tuple(filter(None, (names.caption(case.entry, now), entry.job(case)))),
                )
                for case, each, n in examples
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
        return any(
            query.matches(self.board.case_of(s).entry, [s], self.board) for s in pattern.sightings
        )

    def _near(self) -> list[Pattern]:
        return [p for p in self.board.ranked_patterns if p.wants_a_decision and not _is_tied(p)]


def _is_tied(pattern: Pattern) -> bool:
    return pattern.relevance is Relevance.TIED
