"""The Skills tab: a row for each skill that ran, watched or not."""

from collections.abc import Callable, Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text import amounts
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Status
from retrofit_watch.triage.reports import status_words
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_list import SkillSummary
from retrofit_watch.triage.views.unused_skills import UnusedSkill
from retrofit_watch_tui.tabs import ages, entry, memory
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import DIVIDER, Aim, Subject, Tab

UNWATCHED = DIVIDER + "unwatched"
ABOUT_UNWATCHED = (
    "These ran too, but are not known to be yours.",
    "Their runs are counted, and read when you look. w watches one: its failing sessions are "
    "then queued, and their evidence is kept.",
)
NEVER_RAN = DIVIDER + "never ran"
ABOUT_UNUSED = "Claude was offered these and never used them. Each description takes up context."
ORDERS: dict[str, Callable[[SkillSummary], float]] = {
    "most in need first": lambda _: 0,
    "most failing first": lambda each: -each.count.failing,
    "most tokens first": lambda each: -(each.typical.tokens or 0),
    "last run first": lambda each: -each.last_run,
}


class SkillsTab(Tab):
    name = "Skills"
    order = "most in need first"
    is_loading = True
    unused: Sequence[UnusedSkill] = ()
    _shows_tokens = False
    _summed: tuple[Board | None, dict[str, SkillSummary]] = (None, {})

    @property
    def summaries(self) -> dict[str, SkillSummary]:
        if self._summed[0] is not self.board:
            self._summed = self.board, {e.skill.id: e for e in skill_list.summaries(self.board)}
        return self._summed[1]

    @property
    def columns(self) -> str:
        return f"runs failing {'tokens' if self._shows_tokens else 'last'}"

    def reorder(self) -> None:
        names = list(ORDERS)
        self.order, self.cursor = names[(names.index(self.order) + 1) % len(names)], None

    def keys(self, query: Query) -> list[str]:
        listed = [each for each in self.summaries.values() if not query or self._fits(each, query)]
        listed.sort(key=ORDERS[self.order])
        has_tokens = any(each.typical.tokens for each in listed)
        self._shows_tokens = has_tokens and not self.order.startswith("last")
        own, others = ([e.skill.id for e in listed if e.is_watched is w] for w in (True, False))
        has_idle = any(query.matches_fields(_fields(each.skill)) for each in self.unused)
        idle = [NEVER_RAN] * (has_idle and not query.is_about_cards)
        return [*own, *idle, *[UNWATCHED] * bool((own or idle) and others), *others]

    def _fits(self, each: SkillSummary, query: Query) -> bool:
        statuses = [pattern.status.value for pattern in each.concerns]
        traits = [pattern.relevance.value for pattern in each.concerns]
        traits += ("blamed" for pattern in each.concerns if pattern.trail)
        sessions = (self.board.sessions[run.session] for run in each.runs)
        traits += ["reviewed"] * any(session.is_reviewed_for(each.skill) for session in sessions)
        admitted = query.admits_one_of("status", statuses) and query.admits_one_of("is", traits)
        return admitted and query.matches_fields(_fields(each.skill))

    def row(self, key: str) -> Row:
        if key == UNWATCHED:
            return Row("", "", "", "Not watched (w)", quiet=True)
        if key == NEVER_RAN:
            names = ", ".join(each.skill.label for each in self.unused)
            return Row(f"Never ran ({len(self.unused)})", "", "", names, quiet=True)
        each = self.summaries[key]
        concern = next(iter(each.concerns), None)
        last = f"{ages.short(each.last_run, self.triage.clock()):>4}"
        if self._shows_tokens:
            last = f"{amounts.tokens(each.typical.tokens):>6}"
        note = entry.headline(concern.lead) if concern else each.skill.belongs_to
        if concern and concern.status is Status.HOLDING and concern.since_mend:
            note = f"{concern.since_mend.failing} of {concern.since_mend.runs} since"
        failing = "…" if each.is_outline else each.count.failing
        return Row(
            name=each.skill.label,
            where="",
            figures=f"{each.count.runs} {failing:>7} {last}",
            note=note,
            flag=status_words.name_of(concern.status) if concern else "",
            quiet=not (concern or each.count.failing),
            status=concern.status if concern else None,
            trend="" if each.is_outline else memory.trend([run.is_failing for run in each.runs]),
        )

    def subject(self, key: str) -> Subject:
        """Only a divider's. A skill's detail is read by a worker."""
        if key == UNWATCHED:
            return Subject("Not watched", [], list(ABOUT_UNWATCHED))
        return Subject("Never ran", [], [ABOUT_UNUSED, *map(_never_ran, self.unused)])

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(skill=self.summaries[keys[0]].skill)

    def chosen(self) -> list[str]:
        return [self.cursor] if self.cursor in self.summaries else []

    def keys_offered(self, aim: Aim) -> list[str]:
        if aim.skill is None:
            return ["/"] * bool(self.cursor)
        general, is_watched = super().keys_offered(aim), aim.skill.id in self.board.watches
        first = ["w"] * (not is_watched) + ["n"] * bool(aim.place) + ["enter"] * bool(aim.pattern)
        return [*first, *(key for key in general if key not in ("l", "d", "m")), "o", "f"]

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


def _never_ran(each: UnusedSkill) -> str:
    size = count(each.listing_chars, "character")
    return f"{each.skill.label}\n  {size} in each of {count(each.offered, 'session')}"


def _fields(skill: Skill) -> dict[str, str]:
    return {"skill": skill.label, "repo": skill.home, "": f"{skill.title} {skill.home}"}
