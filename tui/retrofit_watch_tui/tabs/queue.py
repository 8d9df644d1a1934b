"""The Queue tab: a row for each pending entry."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import entries
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.tabs import entry_display, phase_labels
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.tabs.row import QUEUE_COLUMNS, Row, unread_row
from retrofit_watch_tui.tabs.tab import RowDetails, Tab, UndoStack


class QueueTab(Tab):
    """The tab that lists the pending entries."""

    name = "Queue"
    columns = QUEUE_COLUMNS

    def __init__(self, triage: Triage, undo_stack: UndoStack, preferences: Preferences) -> None:
        super().__init__(triage, undo_stack)
        self._preferences = preferences

    @property
    def order(self) -> str:
        return "newest first" if self._preferences.newest_first else "likeliest lesson first"

    @property
    def count_label(self) -> str:
        return str(len(self.board.pending))

    def row_keys(self, query: FilterQuery) -> list[str]:
        entry_states = self.board.ranked_entries(self._preferences.newest_first)
        return [
            state.entry.id
            for state in entry_states
            if not query or query.matches(state.entry, state.cards, self.board)
        ]

    def settled(self, keys: Iterable[str]) -> set[str]:
        """Return the keys of the entries with no lesson, no evidence, or nothing left to do."""
        entry_states = (self.board.pending[key] for key in keys)
        return {
            state.entry.id
            for state in entry_states
            if state.is_hopeless or self.board.is_dealt_with(state)
        }

    def row(self, key: str) -> Row:
        entry_state = self.board.pending[key]
        now = self.triage.clock()
        name, where = phase_labels.heading(entry_state.entry, self.board)
        return replace(
            unread_row(entry_state.entry, now),
            name=name,
            where=where,
            note=entry_display.row_note(entry_state, self.board),
            trend=entry_display.row_marks(entry_state, self.board, now),
            flag=entry_display.row_flag(entry_state, self.board, now),
            quiet=entry_state.is_hopeless,
            status=entry_display.notable_status(entry_state, self.board),
        )

    def details(self, key: str) -> RowDetails:
        return entry_display.details(self.board.pending[key], self.board, self.triage.clock())

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(entries=keys)

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        receipt = self.triage.conclude(RetroTopic(entries=keys), outcome, learned)
        self.record_decision(keys[0], receipt)
        done = len(receipt.finished)
        return f"{entries(done)} done. u undoes it." if done else "That was already done elsewhere."

    def empty_message(self) -> list[str]:
        if unreadable := self.board.listing.unreadable:
            return ["Some files cannot be read.", *(safe_line(fault, 400) for fault in unreadable)]
        if self.board.data_dirs:
            return [
                "Nothing is pending.",
                "When one of your skills fails in a headless session, it shows up here.",
                "Expected something? Only your own skills are watched. Skills (4) lists all that "
                "ran, and w watches one. To check the set-up:\n  retrofit-watch doctor",
            ]
        places = paths.places_searched(self.triage.named_dirs)
        return [
            "There is no data directory yet.",
            "Looked for:\n"
            + "\n".join(f"  {safe_line(paths.abbreviate(place))}" for place in places),
            "Install the plugin from a clone of this project, then run one session:\n"
            "  claude plugin marketplace add ./\n"
            "  claude plugin install retrofit-watch@retrofit-watch",
            "To check the set-up:\n  retrofit-watch doctor",
            "If the queue is elsewhere, pass --data-dir DIR. To look around first, pass --demo.",
        ]
