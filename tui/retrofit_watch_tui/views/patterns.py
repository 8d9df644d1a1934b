"""The Patterns tab: a row for each cause, however many sessions met it."""

from collections.abc import Sequence

from retrofit_watch.evidence import cards
from retrofit_watch.evidence.cards import Promise
from retrofit_watch.evidence.model import Point
from retrofit_watch.text.plurals import count
from retrofit_watch_tui import ages
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.decisions import Changes
from retrofit_watch_tui.grouping import Pattern
from retrofit_watch_tui.kept import without_prose
from retrofit_watch_tui.query import Query
from retrofit_watch_tui.views import entry
from retrofit_watch_tui.views.view import Card, Row, Subject, View, entries

MUTED = "Muted: this counts as noise. m unmutes it."


class PatternsView(View):
    name = "Patterns"
    heading = "Most widespread first"

    @property
    def figure(self) -> str:
        return str(len(self.board.patterns.keys() - self.board.decisions.muted))

    def keys(self, query: Query) -> list[str]:
        muted = self.board.decisions.muted
        patterns = [
            pattern
            for pattern in self.board.patterns.values()
            if not query or any(query.matches(item, [point]) for item, point in pattern.found)
        ]
        patterns.sort(key=lambda pattern: (pattern.key in muted, *_rank(pattern)))
        dormant = [] if query else [key for key in muted if key not in self.board.patterns]
        return [pattern.key for pattern in patterns] + dormant

    def row(self, key: str) -> Row:
        pattern, muted = self.board.patterns.get(key), self.board.decisions.muted.get(key)
        if pattern is None:
            dormant = self.board.decisions.muted[key]
            return Row(dormant["skill"], "muted", "", dormant["title"], quiet=True)
        age = ages.short(pattern.seen[1], self.board.clock())
        return Row(
            name=pattern.example.skill or "",
            where="muted" if muted else cards.cause_of(pattern.example),
            figures=f"{len(pattern.sessions)}× {age:>3}",
            note=entry.headline(pattern.example),
            flag="came back" if pattern.promise == Promise.CAME_BACK else "",
            quiet=bool(muted),
        )

    def subject(self, key: str) -> Subject:
        pattern, now = self.board.patterns.get(key), self.board.clock()
        if pattern is None:
            row = self.row(key)
            return Subject(row.name, [], [MUTED, row.note, "No pending entry has it."])
        first, last = (ages.ago(moment, now) for moment in pattern.seen)
        intro = [f"Seen {last}." if first == last else f"First seen {first}, last {last}."]
        if key in self.board.decisions.muted:
            intro = [MUTED]
        elif pattern.promise == Promise.CAME_BACK:
            intro.insert(0, entry.CAME_BACK)
        examples = [(*session[0], len(session)) for session in pattern.sessions]
        return Subject(
            title=f"{pattern.example.skill} · {count(len(examples), 'session')}",
            items=pattern.items,
            intro=intro,
            cards=[Card(item, point, n, entry.caption(item, now)) for item, point, n in examples],
        )

    def is_about(self, keys: Sequence[str], point: Point) -> bool:
        return point.pattern in keys

    def pattern_keys(self, card: Card | None) -> list[str]:
        return self.chosen()

    def decide(self, keys: Sequence[str], outcome: str | None) -> str:
        board = self.board
        patterns = [board.patterns[key] for key in keys if key in board.patterns]
        if not patterns:
            return "No pending entry has this pattern."
        changes = board.lessons_from(patterns if outcome == "lessons" else [])
        outcomes: dict[str, str | None] = {}
        undecided = unread = 0
        chosen = set(keys)
        for item in dict.fromkeys(item for pattern in patterns for item in pattern.items):
            decided = dict(board.decisions.decided.get(item.entry.id, {}))
            decided.update({p.pattern: outcome for p in item.points if p.pattern in chosen})
            has_more = any(point.pattern not in decided for point in item.open_points)
            if has_more or item.is_partly_unread:
                changes["decided", item.entry.id] = decided
                undecided, unread = undecided + has_more, unread + (not has_more)
            else:
                verdicts = decided.values()
                outcomes[item.entry.id] = next(
                    (v for v in ("lessons", "none") if v in verdicts), None
                )
        report = [f"{entries(board.decide(keys[0], outcomes, changes))} done."]
        for number, why in (
            (undecided, "another pattern to decide"),
            (unread, "an unreadable file"),
        ):
            if number:
                report.append(f"{number} {'remains' if number == 1 else 'remain'}, with {why}.")
        return " ".join([*report, "u undoes it."])

    def when_empty(self) -> list[str]:
        pending = self.board.pending.values()
        if any(item.findings is None for item in pending):
            return ["Reading the transcripts…"]
        if not pending:
            return ["No patterns.", "They are the causes that pending entries have in common."]
        return [
            "Every pattern is decided.",
            f"The queue still has {entries(len(pending))} with only noise, or no evidence to read.",
            "Press 1 to see them. There, A selects the hopeless ones and d marks them done.",
        ]


def toggle_muted(board: Board, keys: Sequence[str]) -> str:
    muted = board.decisions.muted
    known = [key for key in keys if key in muted or key in board.patterns]
    if not known:
        return "There is no open pattern here to mute."
    changes: Changes = {("muted", key): None for key in known}
    if unmuted := [board.patterns[key] for key in known if key not in muted]:
        examples = {each.key: without_prose(each.example) for each in unmuted}
        changes = {
            ("muted", key): {"skill": point.skill or "", "title": point.summary}
            for key, point in examples.items()
        }
    board.decide(known[0], {}, changes)
    return "Muted: it is noise from now on. Patterns (2) lists it last." if unmuted else "Unmuted."


def _rank(pattern: Pattern) -> tuple[bool, int, Promise, int]:
    came_back = pattern.promise == Promise.CAME_BACK
    return not came_back, -len(pattern.sessions), pattern.promise, -pattern.seen[1]
