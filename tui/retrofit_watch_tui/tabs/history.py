"""The History tab: finished entries, and each skill's record of retros."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.masking import one_line
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch.triage.views import retro_history
from retrofit_watch_tui.tabs import ages, entry_display, phase_labels
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.tabs.pattern_history import VERDICTS
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import CursorTarget, RowDetails, Tab


class HistoryTab(Tab):
    """The tab that lists the finished entries, the last done first."""

    name = "History"
    columns = "done"
    order = "last done first"

    def row_keys(self, query: FilterQuery) -> list[str]:
        entry_states = retro_history.list_finished(self.board)
        return [
            state.entry.id
            for state in entry_states
            if not query or query.matches(state.entry, state.cards, self.board)
        ]

    def row(self, key: str) -> Row:
        entry = self.board.finished[key].entry
        note = VERDICTS[entry.outcome]
        if learned := lessons.list_accepted(self.topic([key]).decisions(self.board)):
            note += f": {one_line(learned[-1].words)}"
        return Row(
            *phase_labels.heading(entry, self.board),
            figures=ages.short(entry.done_ts, self.triage.clock()),
            note=note,
            quiet=entry.outcome is not Outcome.LESSONS,
        )

    def details(self, key: str) -> RowDetails:
        entry_state = self.board.finished[key]
        now = self.triage.clock()
        details = entry_display.details(entry_state, self.board, now)
        when = ages.ago(entry_state.entry.done_ts, now)
        outcome = VERDICTS[entry_state.entry.outcome]
        intro = [f"Done {when}, with {outcome}. u restores it."]
        if not entry_state.cards:
            intro += details.intro[:2]
        return replace(details, intro=intro)

    def retro_counts(self) -> list[tuple[str, Counter[Outcome | None]]]:
        """List each skill's name with its retros by outcome. A shared name gains its home."""
        records = retro_history.count_retros_by_skill(self.board)
        name_counts = Counter(record.skill.name for record in records)
        table = []
        for record in records:
            name = record.skill.name
            if name_counts[name] > 1:
                home = record.skill.home.rpartition("/")[2] or "live"
                name = f"{name} · {home}"
            table.append((name, record.retros))
        return table

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(entries=keys)

    def patterns_to_mute(self, target: CursorTarget) -> list[str]:
        return []

    def available_keys(self, target: CursorTarget) -> list[str]:
        others = [key for key in super().available_keys(target) if key not in ("u", "l", "d")]
        return ["u", *others] if self.is_on_an_item else others

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        if learned:
            self.triage.conclude(self.topic(keys), outcome, learned)
            return f"{count(len(learned), 'lesson')} kept."
        return "That is done already. u restores it."

    def undo(self) -> str:
        """Take back the last action if it was an edit, and otherwise restore the chosen entries."""
        if self._undo_stack and isinstance(self._undo_stack[-1][1], str):
            return super().undo()
        restored = len(self.triage.restore(self.chosen_rows()).restored)
        return f"{entries(restored)} pending again." if restored else "Nothing to restore."

    def empty_message(self) -> list[str]:
        return [
            "Nothing is done yet.",
            "Entries come here with their verdict, and can be restored.",
        ]
