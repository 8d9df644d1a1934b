"""The Queue tab: a row for each pending entry."""

from collections.abc import Sequence

from retrofit_watch import paths
from retrofit_watch.masking import safe_line
from retrofit_watch.wording import count
from retrofit_watch_tui import ages
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.views.view import Card, Row, Subject, View


class QueueView(View):
    heading = "Pending"

    def keys(self, query: str) -> list[str]:
        items = self.board.pending.values()
        found = [i for i in items if query.lower() in f"{i.skills} {i.step} {i.repo}".lower()]
        return [item.entry.id for item in sorted(found, key=lambda item: -item.entry.ts)]

    def row(self, key: str) -> Row:
        item = self.board.pending[key]
        age = ages.short(item.entry.ts, self.board.clock())
        return Row(item.skills, item.step, f"{item.friction} {age:>3}", item.repo)

    def subject(self, key: str) -> Subject:
        item = self.board.pending[key]
        age = ages.ago(item.entry.ts, self.board.clock())
        title = " · ".join(filter(None, (item.skills, item.step, item.repo, age)))
        points = item.evidence.points if item.evidence else []
        return Subject(title, [item], _state(item), [Card(item, point) for point in points])

    def when_empty(self) -> list[str]:
        if self.board.data_dirs:
            return [
                "Nothing is pending.",
                "When one of your skills meets friction in a headless session, it shows up here.",
            ]
        places = paths.places_searched(self.board.named_dirs)
        return [
            "There is no data directory yet.",
            "Looked for:\n" + "\n".join(f"  {safe_line(paths.abbreviate(p))}" for p in places),
            "Install the plugin from a clone of this project, then run one session:\n"
            "  claude plugin marketplace add ./\n"
            "  claude plugin install retrofit-watch@retrofit-watch",
            "If the queue is elsewhere, pass --data-dir DIR. To look around first, pass --demo.",
        ]

    def decide(self, keys: Sequence[str], outcome: str | None) -> str:
        items = [self.board.pending[key] for key in keys if key in self.board.pending]
        return f"{count(self.board.finish(items, outcome), 'entry', 'entries')} done. u undoes it."


def _state(item: Item) -> list[str]:
    if item.findings is None:
        return ["Reading the transcript…"]
    if item.findings.gone:
        return ["The transcript is gone.", "There is nothing to hold a retro on: d marks it done."]
    if item.findings.trouble:
        return [item.findings.trouble]
    return []
