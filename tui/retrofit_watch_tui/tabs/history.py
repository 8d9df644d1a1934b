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
from retrofit_watch_tui.tabs import ages, entry, phase
from retrofit_watch_tui.tabs.memory import VERDICTS
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import Aim, Subject, Tab


class HistoryTab(Tab):
    name = "History"
    columns = "done"
    order = "last done first"

    def keys(self, query: Query) -> list[str]:
        entry_states = retro_history.last_done_first(self.board)
        return [
            c.entry.id
            for c in entry_states
            if not query or query.matches(c.entry, c.cards, self.board)
        ]

    def row(self, key: str) -> Row:
        done = self.board.finished[key].entry
        learned = lessons.learned(self.topic([key]).decisions(self.board))
        return Row(
            *phase.heading(done, self.board),
            figures=ages.short(done.done_ts, self.triage.clock()),
            note=": ".join([VERDICTS[done.outcome], *(one_line(e.words) for e in learned[-1:])]),
            quiet=done.outcome is not Outcome.LESSONS,
        )

    def subject(self, key: str) -> Subject:
        entry_state, now = self.board.finished[key], self.triage.clock()
        subject = entry.subject(entry_state, self.board, now)
        when, outcome = (
            ages.ago(entry_state.entry.done_ts, now),
            VERDICTS[entry_state.entry.outcome],
        )
        intro = [f"Done {when}, with {outcome}. u restores it."]
        return replace(subject, intro=intro + ([] if entry_state.cards else subject.intro[:2]))

    def record(self) -> list[tuple[str, Counter[Outcome | None]]]:
        """Namesakes are told apart by their homes."""
        records = retro_history.records(self.board)
        uses = Counter(each.skill.name for each in records)
        return [
            (
                f"{skill.name} · {skill.home.rpartition('/')[2] or 'live'}"
                if uses[skill.name] > 1
                else skill.name,
                retros,
            )
            for skill, retros in ((each.skill, each.retros) for each in records)
        ]

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(entries=keys)

    def pattern_ids(self, aim: Aim) -> list[str]:
        return []

    def keys_offered(self, aim: Aim) -> list[str]:
        others = [key for key in super().keys_offered(aim) if key not in ("u", "l", "d")]
        return ["u"] * self.is_on_an_item + others

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        if learned:
            self.triage.conclude(self.topic(keys), outcome, learned)
            return f"{count(len(learned), 'lesson')} kept."
        return "That is done already. u restores it."

    def undo(self) -> str:
        if self._acts and isinstance(self._acts[-1][1], str):
            return super().undo()
        restored = len(self.triage.restore(self.chosen()).restored)
        return f"{entries(restored)} pending again." if restored else "Nothing to restore."

    def when_empty(self) -> list[str]:
        return [
            "Nothing is done yet.",
            "Entries come here with their verdict, and can be restored.",
        ]
