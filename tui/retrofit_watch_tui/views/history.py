"""The History tab: finished entries, and each skill's record of retros."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from retrofit_watch.text.masking import safe_line
from retrofit_watch_tui import ages
from retrofit_watch_tui.query import Query
from retrofit_watch_tui.views import entry
from retrofit_watch_tui.views.view import Card, Row, Subject, View, entries

VERDICTS = {"lessons": "lessons", "none": "no new lessons"}


class HistoryView(View):
    name = "History"
    heading = "Last done first"

    def keys(self, query: Query) -> list[str]:
        items = reversed(self.board.finished.values())
        found = [item for item in items if not query or query.matches(item, item.points)]
        return [item.entry.id for item in sorted(found, key=lambda item: -item.entry.done_ts)]

    def row(self, key: str) -> Row:
        item = self.board.finished[key]
        age = ages.short(item.entry.done_ts, self.board.clock())
        verdict = VERDICTS.get(item.entry.outcome.value if item.entry.outcome else "", "no retro")
        return Row(item.skills, entry.whereabouts(item), age, verdict, quiet=verdict != "lessons")

    def subject(self, key: str) -> Subject:
        item = self.board.finished[key]
        subject = entry.subject(item, self.board)
        when = ages.ago(item.entry.done_ts, self.board.clock())
        verdict = f"Done {when}, with {self.row(key).note}. u restores it."
        return replace(subject, intro=[verdict, *([] if item.points else subject.intro[:2])])

    def record(self) -> list[tuple[str, Counter[str | None]]]:
        """Each skill's outcomes, live and queued, the busiest skill first."""
        outcomes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for item in self.board.finished.values():
            for skill in item.entry.skills:
                outcomes[skill.watch.arg][item.entry.outcome and item.entry.outcome.value] += 1
        for retro in self.board.live_retros:
            for arg in retro.args:
                outcomes[arg][retro.outcome and retro.outcome.value] += 1
        ranked = sorted(outcomes.items(), key=lambda each: (-each[1].total(), each[0]))
        return [(safe_line(name), counts) for name, counts in ranked]

    def pattern_keys(self, card: Card | None) -> list[str]:
        return []

    def decide(self, keys: Sequence[str], outcome: str | None) -> str:
        return "That is done already. u restores it."

    def undo(self) -> str:
        restored = self.board.restore(self.chosen())
        return f"{entries(restored)} pending again." if restored else "Nothing to restore."

    def when_empty(self) -> list[str]:
        return [
            "Nothing is done yet.",
            "Entries come here with their verdict, and can be restored.",
        ]
