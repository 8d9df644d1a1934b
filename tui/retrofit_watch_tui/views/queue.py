"""The Queue tab: a row for each pending entry."""

from collections.abc import Iterable, Sequence

from retrofit_watch.evidence.cards import Promise
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch_tui import ages, grouping
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.query import Query
from retrofit_watch_tui.views import entry
from retrofit_watch_tui.views.view import Row, Subject, View, entries


class QueueView(View):
    name = "Queue"

    def __init__(self, board: Board, preferences: Preferences) -> None:
        super().__init__(board)
        self._preferences = preferences

    @property
    def heading(self) -> str:
        return "Newest first" if self._preferences.newest_first else "Likeliest lesson first"

    @property
    def figure(self) -> str:
        return str(len(self.board.pending))

    def keys(self, query: Query) -> list[str]:
        items: Iterable[Item] = reversed(self.board.pending.values())
        if query:
            items = (item for item in items if query.matches(item, item.points))
        ordered = sorted(items, key=lambda item: -item.entry.ts)
        if not self._preferences.newest_first:
            ordered.sort(key=lambda item: item.promise)
        return [item.entry.id for item in ordered]

    def hopeless(self, keys: Iterable[str]) -> set[str]:
        """Those that are noise only, or have no evidence left."""
        return {key for key in keys if self.board.pending[key].promise >= Promise.NOISE}

    def row(self, key: str) -> Row:
        item, now = self.board.pending[key], self.board.clock()
        return Row(
            name=item.skills,
            where=entry.whereabouts(item),
            figures=f"{min(item.friction, 999)} {ages.short(item.entry.ts, now):>3}",
            note=entry.note(item),
            flag=entry.flag(item, now),
            quiet=item.promise >= Promise.NOISE,
        )

    def subject(self, key: str) -> Subject:
        return entry.subject(self.board.pending[key], self.board)

    def decide(self, keys: Sequence[str], outcome: str | None) -> str:
        items = [self.board.pending[key] for key in keys if key in self.board.pending]
        taught = grouping.group(items, self.board.decisions) if outcome == "lessons" else {}
        outcomes = {item.entry.id: outcome for item in items}
        done = self.board.decide(keys[0], outcomes, self.board.lessons_from(taught.values()))
        return f"{entries(done)} done. u undoes it." if done else "That was already done elsewhere."

    def when_empty(self) -> list[str]:
        if self.board.unreadable:
            return ["Some files cannot be read.", *self.board.unreadable]
        if self.board.data_dirs:
            return [
                "Nothing is pending.",
                "When one of your skills meets friction in a headless session, it shows up here.",
                "Expected something? Only your own skills are watched. To see which those are, "
                "and how to add one:\n  retrofit-watch doctor",
            ]
        places = paths.places_searched(self.board.named_dirs)
        return [
            "There is no data directory yet.",
            "Looked for:\n" + "\n".join(f"  {safe_line(paths.abbreviate(p))}" for p in places),
            "Install the plugin from a clone of this project, then run one session:\n"
            "  claude plugin marketplace add ./\n"
            "  claude plugin install retrofit-watch@retrofit-watch",
            "To check the set-up:\n  retrofit-watch doctor",
            "If the queue is elsewhere, pass --data-dir DIR. To look around first, pass --demo.",
        ]
