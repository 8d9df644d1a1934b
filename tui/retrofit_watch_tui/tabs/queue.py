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
from retrofit_watch_tui.tabs import entry, phase
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.row import QUEUE_COLUMNS, Row, of_unread
from retrofit_watch_tui.tabs.tab import Acts, Subject, Tab


class QueueTab(Tab):
    name = "Queue"
    columns = QUEUE_COLUMNS

    def __init__(self, triage: Triage, acts: Acts, preferences: Preferences) -> None:
        super().__init__(triage, acts)
        self._preferences = preferences

    @property
    def order(self) -> str:
        return "newest first" if self._preferences.newest_first else "likeliest lesson first"

    @property
    def figure(self) -> str:
        return str(len(self.board.pending))

    def keys(self, query: Query) -> list[str]:
        entry_states = self.board.ranked_entries(self._preferences.newest_first)
        return [
            c.entry.id
            for c in entry_states
            if not query or query.matches(c.entry, c.cards, self.board)
        ]

    def settled(self, keys: Iterable[str]) -> set[str]:
        """Choose those with no lesson, no evidence, or nothing left to do."""
        entry_states = (self.board.pending[key] for key in keys)
        return {
            c.entry.id for c in entry_states if c.rank.is_hopeless or self.board.is_dealt_with(c)
        }

    def row(self, key: str) -> Row:
        entry_state, now = self.board.pending[key], self.triage.clock()
        name, where = phase.heading(entry_state.entry, self.board)
        return replace(
            of_unread(entry_state.entry, now),
            name=name,
            where=where,
            note=entry.note(entry_state, self.board),
            trend=entry.mark(entry_state, self.board, now),
            flag=entry.flag(entry_state, self.board, now),
            quiet=entry_state.rank.is_hopeless,
            status=entry.status(entry_state, self.board),
        )

    def subject(self, key: str) -> Subject:
        return entry.subject(self.board.pending[key], self.board, self.triage.clock())

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(entries=keys)

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        done = len(
            self.did(
                keys[0], self.triage.conclude(RetroTopic(entries=keys), outcome, learned)
            ).finished
        )
        return f"{entries(done)} done. u undoes it." if done else "That was already done elsewhere."

    def when_empty(self) -> list[str]:
        if unreadable := self.board.listing.unreadable:
            return ["Some files cannot be read.", *(safe_line(each, 400) for each in unreadable)]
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
            "Looked for:\n" + "\n".join(f"  {safe_line(paths.abbreviate(p))}" for p in places),
            "Install the plugin from a clone of this project, then run one session:\n"
            "  claude plugin marketplace add ./\n"
            "  claude plugin install retrofit-watch@retrofit-watch",
            "To check the set-up:\n  retrofit-watch doctor",
            "If the queue is elsewhere, pass --data-dir DIR. To look around first, pass --demo.",
        ]
