"""The History tab: finished entries, and each skill's record of retros."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import entries
from retrofit_watch.triage import history
from retrofit_watch_tui.tabs import ages, entry, names
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.tab import Card, Row, Subject, Tab

VERDICTS = {Outcome.LESSONS: "lessons", Outcome.NONE: "no new lessons", None: "no retro"}


class HistoryTab(Tab):
    name = "History"
    heading = "Last done first"

    def keys(self, query: Query) -> list[str]:
        cases = history.last_done_first(self.board)
        return [
            c.entry.id
            for c in cases
            if not query or query.matches(c.entry, c.sightings, self.board)
        ]

    def row(self, key: str) -> Row:
        done = self.board.finished[key].entry
        return Row(
            name=names.skills(done),
            where=names.whereabouts(done),
            figures=ages.short(done.done_ts, self.triage.clock()),
            note=VERDICTS[done.outcome],
            quiet=done.outcome is not Outcome.LESSONS,
        )

    def subject(self, key: str) -> Subject:
        case, now = self.board.finished[key], self.triage.clock()
        subject = entry.subject(case, self.board, now)
        when, outcome = ages.ago(case.entry.done_ts, now), VERDICTS[case.entry.outcome]
        notes = [verdict.note for verdict in history.lessons_of(self.board, case)]
        intro = [f"Done {when}, with {outcome}. u restores it.", *notes]
        return replace(subject, intro=intro + ([] if case.sightings else subject.intro[:2]))

    def record(self) -> list[tuple[str, Counter[Outcome | None]]]:
        """Namesakes are told apart by their homes."""
        records = history.records(self.board)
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

    def pattern_ids(self, card: Card | None) -> list[str]:
        return []

    def decide(self, keys: Sequence[str], outcome: Outcome | None) -> str:
        return "That is done already. u restores it."

    def undo(self) -> str:
        restored = len(self.triage.restore(self.chosen()).restored)
        return f"{entries(restored)} pending again." if restored else "Nothing to restore."

    def when_empty(self) -> list[str]:
        return [
            "Nothing is done yet.",
            "Entries come here with their verdict, and can be restored.",
        ]
