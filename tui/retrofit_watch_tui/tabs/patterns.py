"""The Patterns tab: a row for each cause, however many sessions met it."""

from collections.abc import Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import Card
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.patterns.ranking import Tier, tier_of
from retrofit_watch.triage.reports import lesson_words, status_words
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.tabs import ages, entry_display, pattern_history, phase_labels
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import DIVIDER, CardView, CursorTarget, RowDetails, Tab

RECENT_MEND_DAYS = 28
MAX_EXAMPLES = 50
FOLD = DIVIDER + "near"
ABOUT_FOLDED = (
    "Few sessions met these, or nothing shows that the skill is at fault.",
    "Few of them hold a lesson. f shows or hides them, and V has claude read their runs.",
)


class PatternsTab(Tab):
    """The tab that lists the patterns, with those that have little evidence folded."""

    name = "Patterns"
    columns = "sessions last"
    order = "likeliest lesson first"
    visited = ""  # the id of a pattern opened from a step, which is listed whatever its status
    is_unfolded = False
    offered_repo: Skill | None = None  # the current folder's instructions, while not watched

    @property
    def count_label(self) -> str:
        if not all(entry_state.is_read for entry_state in self.board.pending.values()):
            return ""
        return str(len(self._open_rows()))

    def row_keys(self, query: FilterQuery) -> list[str]:
        """List the patterns' ids, with the muted ones last so that they can be unmuted.

        A filter searches the folded patterns too.
        """
        ranked = self.board.ranked_patterns
        listed = ranked if query.is_about_cards else list(filter(self._is_listed, ranked))
        if query:
            return [pattern.id for pattern in listed if self._matches(pattern, query)]
        folded_ids = [pattern.id for pattern in self._folded_patterns()]
        folded = set(folded_ids)
        keys = [pattern.id for pattern in listed if not pattern.mutes and pattern.id not in folded]
        if folded_ids:
            keys.append(FOLD)
        if self.is_unfolded:
            keys += folded_ids
        return keys + [pattern.id for pattern in listed if pattern.mutes]

    def all_row_keys(self) -> list[str]:
        return [pattern.id for pattern in self.board.ranked_patterns]

    def available_keys(self, target: CursorTarget) -> list[str]:
        keys = super().available_keys(target)
        return ["w", *keys] if self.offered_repo and self.cursor is None else keys

    def move_on(self) -> None:
        """Put the cursor on the next row that wants a decision, since a mended row stays listed."""
        rows_before = self.row_keys(FilterQuery(""))
        self.board = self.triage.board
        waiting = [*self._open_rows(), *(self._folded_patterns() if self.is_unfolded else ())]
        open_ids = [pattern.id for pattern in waiting]
        if self.cursor in open_ids or self.cursor not in rows_before:
            return
        below = rows_before[rows_before.index(self.cursor) :]
        self.cursor = next((id_ for id_ in [*below, *open_ids] if id_ in open_ids), self.cursor)

    def toggle_fold(self) -> bool:
        self.is_unfolded = not self.is_unfolded
        if folded := self._folded_patterns():
            self.cursor = folded[0].id if self.is_unfolded else FOLD
        return True

    def row(self, key: str) -> Row:
        if key == FOLD:
            sign = "−" if self.is_unfolded else "+"
            return Row(
                "",
                "",
                "",
                f"{sign} {len(self._folded_patterns())} with little evidence (f)",
                quiet=True,
            )
        pattern = self.board.patterns[key]
        age = ages.short(pattern.last_seen, self.triage.clock())
        return Row(
            name=pattern.skill.label,
            where=status_words.name_status(pattern.status),
            figures=f"{len(pattern.sessions)} {age:>4}" if pattern.sessions else "",
            note=lesson_words.headline(pattern.display_card),
            quiet=not self.board.wants_a_decision(pattern),
            status=pattern.status,
        )

    def details(self, key: str) -> RowDetails:
        if key == FOLD:
            return RowDetails("Little evidence", [], list(ABOUT_FOLDED))
        pattern = self.board.patterns[key]
        now = self.triage.clock()
        standing = pattern_history.status_summary(pattern, self.board)
        title = pattern.skill.title
        if not pattern.sessions:
            intro = [pattern.example.summary, "No card of it is left."]
            return RowDetails(title, [], intro, standing=standing)
        best = pattern.example
        others = [cards[0] for cards in pattern.sessions if cards[0].session != best.session][
            :MAX_EXAMPLES
        ]
        shown = [self._card_view(card, pattern) for card in (best, *others)]
        return RowDetails(
            title=title,
            entry_states=[view.entry_state for view in shown],
            cards=shown[:1],
            folded=shown[1:],
            fold_label=f"{count(len(pattern.sessions) - 1, 'more session')} (n)",
            standing=standing,
            timeline=pattern_history.pattern_events(pattern, now),
        )

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(patterns=keys)

    def records(self, keys: Sequence[str]) -> set[str]:
        return {card.record for key in keys for card in self.board.patterns[key].cards}

    def patterns_to_mute(self, target: CursorTarget) -> list[str]:
        return self.chosen_rows()

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        receipt = self.record_decision(
            keys[0], self.triage.conclude(self.topic(keys), outcome, learned)
        )
        self.move_on()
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

    def empty_message(self) -> list[str]:
        pending = self.board.pending.values()
        if not all(entry_state.is_read for entry_state in pending):
            return ["Reading the transcripts…"]
        if self.offered_repo:
            return [
                f"Find the lessons that belong in the CLAUDE.md of {self.offered_repo.home}?",
                "w watches this repo. Its past sessions are then read for the failures that "
                "keep recurring. Nothing leaves this machine.",
            ]
        if not pending:
            return ["No patterns.", "A pattern is one thing that goes wrong in one of your skills."]
        return [
            "Every pattern is decided.",
            f"The queue still has {entries(len(pending))} with only noise, or no evidence to read.",
            "Press 1 to see them. There, A selects them and d marks them done.",
        ]

    def _matches(self, pattern: Pattern, query: FilterQuery) -> bool:
        """Tell whether any card of the pattern passes the filter."""
        return any(
            query.matches(self.board.entry_state_of_card(card).entry, [card], self.board)
            for card in pattern.cards
        )

    def _open_rows(self) -> list[Pattern]:
        """List the patterns that want a decision and are not folded, the likeliest lesson first.

        While some have good evidence, only those count. Then those that are at least notable do.
        """
        waiting = list(filter(self.board.wants_a_decision, self.board.ranked_patterns))
        best = [each for each in waiting if tier_of(each) <= Tier.GOOD_EVIDENCE]
        return best or [each for each in waiting if each.is_notable]

    def _folded_patterns(self) -> list[Pattern]:
        """List the waiting patterns that have too little evidence for a row of their own."""
        shown = set(self._open_rows())
        return [
            pattern
            for pattern in self.board.ranked_patterns
            if (self.board.wants_a_decision(pattern) or self._is_unsure_finding(pattern))
            and not (pattern in shown or pattern.mend or pattern.is_filed)
            and pattern.id != self.visited
        ]

    def _is_unsure_finding(self, pattern: Pattern) -> bool:
        """Tell whether the pattern is a new finding that the model was not sure of.

        Such a finding was paid for, so it stays within reach.
        """
        return pattern.finding is not None and pattern.status.is_news and not pattern.is_tied

    def _is_listed(self, pattern: Pattern) -> bool:
        """Tell whether a pattern has a row. A mended one stays a while, to be seen to hold."""
        is_waiting = self.board.wants_a_decision(pattern) or self._is_unsure_finding(pattern)
        if is_waiting or pattern.mutes or pattern.is_filed or pattern.id == self.visited:
            return True
        if not (pattern.mend and pattern.skill.id in self.board.watches):
            return False
        latest = max(pattern.mend.at, pattern.last_seen)
        return latest > self.triage.clock() - RECENT_MEND_DAYS * ages.DAY

    def _card_view(self, card: Card, pattern: Pattern) -> CardView:
        """Return one of a pattern's cards, captioned with where and when its session ran."""
        entry_state = self.board.entry_state_of_card(card)
        captions = (
            phase_labels.caption(entry_state.entry, self.board, self.triage.clock()),
            entry_display.job_words(entry_state),
        )
        times = next(
            (len(cards) for cards in pattern.sessions if cards[0].session == card.session), 1
        )
        return CardView(
            entry_state, card, times, (" · ".join(filter(None, captions)),), False, pattern
        )
