"""The Skills tab: a row for each skill that ran, watched or not."""

from collections.abc import Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import Topic
from retrofit_watch.triage.patterns.pattern import Status
from retrofit_watch.triage.reports import status_words
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_list import Summary
from retrofit_watch_tui.tabs import ages, entry, memory
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.tab import DIVIDER, Aim, Row, Subject, Tab

UNWATCHED = DIVIDER + "unwatched"
ABOUT_UNWATCHED = (
    "These ran too, but are not known to be yours.",
    "Their runs are counted, and their patterns are read when you look. w watches one: its "
    "friction is then queued, and its cards are kept.",
)


class SkillsTab(Tab):
    name = "Skills"
    columns = "runs failing last"
    order = "most in need first"
    is_loading = True
    _summed: tuple[Board | None, dict[str, Summary]] = (None, {})

    @property
    def summaries(self) -> dict[str, Summary]:
        if self._summed[0] is not self.board:
            self._summed = self.board, {e.skill.id: e for e in skill_list.summaries(self.board)}
        return self._summed[1]

    def keys(self, query: Query) -> list[str]:
        listed = [each for each in self.summaries.values() if not query or _fits(each, query)]
        own, others = ([e.skill.id for e in listed if e.is_watched is w] for w in (True, False))
        return [*own, *([UNWATCHED] if own and others else []), *others]

    def row(self, key: str) -> Row:
        if key == UNWATCHED:
            return Row("", "", "", "Not watched (w)", quiet=True)
        each = self.summaries[key]
        concern, age = (
            next(iter(each.concerns), None),
            ages.short(each.last_run, self.triage.clock()),
        )
        note = entry.headline(concern.lead) if concern else each.skill.home
        if concern and concern.status is Status.HOLDING and concern.since_mend:
            note = f"{concern.since_mend.failing} of {concern.since_mend.runs} since"
        failing = "…" if each.is_outline else each.count.failing
        return Row(
            name=each.skill.name,
            where="",
            figures=f"{each.count.runs} {failing:>7} {age:>4}",
            note=note,
            flag=status_words.name_of(concern.status) if concern else "",
            quiet=not (concern or each.count.failing),
            status=concern.status if concern else None,
            trend="" if each.is_outline else memory.trend([run.is_failing for run in each.runs]),
        )

    def subject(self, key: str) -> Subject:
        """Only the divider's. A skill's sheet is read by a worker."""
        return Subject("Not watched", [], list(ABOUT_UNWATCHED))

    def topic(self, keys: Sequence[str]) -> Topic:
        return Topic(skill=self.summaries[keys[0]].skill)

    def chosen(self) -> list[str]:
        return [self.cursor] if self.cursor in self.summaries else []

    def keys_offered(self, aim: Aim) -> list[str]:
        if aim.skill is None:
            return ["/"] * bool(self.cursor)
        general, is_watched = super().keys_offered(aim), aim.skill.id in self.board.watches
        first = ["w"] * (not is_watched) + ["n"] * bool(aim.place) + ["enter"] * bool(aim.pattern)
        return [*first, *(key for key in general if key not in ("l", "d", "m")), "f"]

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        if not learned:
            return "Nothing is decided on a whole skill. enter opens a step's pattern."
        done = self.did(keys[0], self.triage.conclude(self.topic(keys), outcome, learned)).finished
        also = f", and {entries(len(done))} done" if done else ""
        return f"{count(len(learned), 'lesson')} kept{also}. u undoes it."

    def when_empty(self) -> list[str]:
        if self.is_loading:
            return ["Reading your history…"]
        return ["No skill has run.", "Each one that a session loads is counted here, line by line."]


def _fits(each: Summary, query: Query) -> bool:
    skill = each.skill
    fields = {"skill": skill.name, "repo": skill.home, "": f"{skill.name} {skill.home}"}
    statuses = [pattern.status.value for pattern in each.concerns]
    return query.matches_fields(fields) and query.admits_one_of("status", statuses)
