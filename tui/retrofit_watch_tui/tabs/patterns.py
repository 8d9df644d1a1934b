"""The Patterns tab: a row for each cause, however many sessions met it."""

from collections.abc import Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import Card
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import status_words
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.tabs import ages, entry, memory, phase
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import DIVIDER, Aim, CardView, Subject, Tab

RECENT_MEND_DAYS = 28
MAX_EXAMPLES = 50
FOLD = DIVIDER + "near"
NEAR = (
    "These happened during a skill's task, but no line of the skill was found to blame.",
    "Few of them hold a lesson. f shows or hides them, and V has claude read their runs.",
)


class PatternsTab(Tab):
    name = "Patterns"
    columns = "sessions last"
    order = "likeliest lesson first"
    visited = ""  # opened from a skill's step, and so listed whatever its status
    is_unfolded = False

    @property
    def figure(self) -> str:
        if not all(entry_state.is_read for entry_state in self.board.pending.values()):
            return ""
        return str(sum(each.is_notable for each in self._waiting()))

    def keys(self, query: Query) -> list[str]:
        """A filter sees through the fold. The muted ones come last, so that they can be unmuted."""
        ranked = self.board.ranked_patterns
        listed = ranked if query.is_about_cards else list(filter(self._is_listed, ranked))
        if query:
            return [each.id for each in listed if self._fits(each, query)]
        near = [each.id for each in self._near()]
        folded = set(near)
        return [
            *(each.id for each in listed if not each.mutes and each.id not in folded),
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
                "", "", "", f"{sign} {len(self._near())} may not be the skill (f)", quiet=True
            )
        pattern = self.board.patterns[key]
        age = ages.short(pattern.last_seen, self.triage.clock())
        return Row(
            name=pattern.skill.label,
            where=status_words.name_of(pattern.status),
            figures=f"{len(pattern.sessions)} {age:>4}" if pattern.sessions else "",
            note=entry.headline(pattern.lead),
            quiet=not self.board.wants_a_decision(pattern),
            status=pattern.status,
        )

    def subject(self, key: str) -> Subject:
        if key == FOLD:
            return Subject("May not be the skill", [], list(NEAR))
        pattern, now = self.board.patterns[key], self.triage.clock()
        skill, standing = pattern.skill, memory.standing(pattern, self.board)
        title = skill.title
        if not pattern.sessions:
            intro = [pattern.example.summary, "No card of it is left."]
            return Subject(title, [], intro, standing=standing)
        best = pattern.example
        others = [e[0] for e in pattern.sessions if e[0].session != best.session][:MAX_EXAMPLES]
        shown = [self._view(each, pattern) for each in (best, *others)]
        return Subject(
            title=title,
            entry_states=[each.entry_state for each in shown],
            cards=shown[:1],
            folded=shown[1:],
            fold_label=f"{count(len(pattern.sessions) - 1, 'more session')} (n)",
            standing=standing,
            timeline=memory.of_pattern(pattern, now),
        )

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(patterns=keys)

    def records(self, keys: Sequence[str]) -> set[str]:
        return {each.record for key in keys for each in self.board.patterns[key].cards}

    def pattern_ids(self, aim: Aim) -> list[str]:
        return self.chosen()

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        receipt = self.did(keys[0], self.triage.conclude(self.topic(keys), outcome, learned))
        decided = self.board.patterns[self.cursor] if self.cursor and self.cursor in keys else None
        if decided and (decided.mend or decided.is_filed):  # its row will stay
            waiting = (each for each in self._waiting() if each.is_notable)
            self.cursor = next((p.id for p in waiting if p.id not in keys), self.cursor)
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
        if not all(entry_state.is_read for entry_state in pending):
            return ["Reading the transcripts…"]
        if not pending:
            return ["No patterns.", "A pattern is one thing that goes wrong in one of your skills."]
        return [
            "Every pattern is decided.",
            f"The queue still has {entries(len(pending))} with only noise, or no evidence to read.",
            "Press 1 to see them. There, A selects them and d marks them done.",
        ]

    def _fits(self, pattern: Pattern, query: Query) -> bool:
        return any(
            query.matches(self.board.entry_state_of_card(s).entry, [s], self.board)
            for s in pattern.cards
        )

    def _waiting(self) -> list[Pattern]:
        return list(filter(self.board.wants_a_decision, self.board.ranked_patterns))

    def _near(self) -> list[Pattern]:
        ranked = self.board.ranked_patterns
        waiting = (e for e in ranked if self.board.wants_a_decision(e) or self._is_a_doubt(e))
        return [each for each in waiting if not each.is_notable and each.id != self.visited]

    def _is_a_doubt(self, pattern: Pattern) -> bool:
        """A finding that the model was not sure of. It was paid for, so it stays within reach."""
        return pattern.finding is not None and pattern.status.is_news and not pattern.is_tied

    def _is_listed(self, pattern: Pattern) -> bool:
        """A mend stays in sight for a while, so that it can be seen to hold."""
        is_waiting = self.board.wants_a_decision(pattern) or self._is_a_doubt(pattern)
        if is_waiting or pattern.mutes or pattern.is_filed or pattern.id == self.visited:
            return True
        if not (pattern.mend and pattern.skill.id in self.board.watches):
            return False
        latest = max(pattern.mend.at, pattern.last_seen)
        return latest > self.triage.clock() - RECENT_MEND_DAYS * ages.DAY

    def _view(self, card: Card, pattern: Pattern) -> CardView:
        entry_state = self.board.entry_state_of_card(card)
        captions = (
            phase.caption(entry_state.entry, self.board, self.triage.clock()),
            entry.job(entry_state),
        )
        times = next((len(e) for e in pattern.sessions if e[0].session == card.session), 1)
        return CardView(
            entry_state, card, times, (" · ".join(filter(None, captions)),), False, pattern
        )
