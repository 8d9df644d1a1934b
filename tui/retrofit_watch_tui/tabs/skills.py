"""The Skills tab: a row for each skill that ran, watched or not."""

from collections.abc import Callable, Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text import amounts
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.patterns.pattern import Status
from retrofit_watch.triage.reports import lesson_words, status_words
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_list import SkillSummary
from retrofit_watch.triage.views.unused_skills import UnusedSkill
from retrofit_watch_tui.tabs import ages, pattern_history
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.tabs.row import Row
from retrofit_watch_tui.tabs.tab import DIVIDER, CursorTarget, RowDetails, Tab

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
    "most failing first": lambda summary: -summary.count.failing,
    "most tokens first": lambda summary: -(summary.typical.tokens or 0),
    "last run first": lambda summary: -summary.last_run,
}


class SkillsTab(Tab):
    """The tab that lists the watched skills, then those that never ran, then the unwatched."""

    name = "Skills"
    order = "most in need first"
    is_loading = True
    unused: Sequence[UnusedSkill] = ()
    _shows_tokens = False
    # The summaries, with the board that they were made from.
    _cached: tuple[Board | None, dict[str, SkillSummary]] = (None, {})

    @property
    def summaries(self) -> dict[str, SkillSummary]:
        """The summary of each skill that ran, by the skill's id."""
        if self._cached[0] is not self.board:
            self._cached = (
                self.board,
                {summary.skill.id: summary for summary in skill_list.summarise_skills(self.board)},
            )
        return self._cached[1]

    @property
    def columns(self) -> str:
        return f"runs failing {'tokens' if self._shows_tokens else 'last'}"

    def reorder(self) -> None:
        """Switch to the next order, and put the cursor back at the top."""
        names = list(ORDERS)
        self.order = names[(names.index(self.order) + 1) % len(names)]
        self.cursor = None

    def row_keys(self, query: FilterQuery) -> list[str]:
        listed = [
            summary
            for summary in self.summaries.values()
            if not query or self._matches(summary, query)
        ]
        listed.sort(key=ORDERS[self.order])
        has_tokens = any(summary.typical.tokens for summary in listed)
        self._shows_tokens = has_tokens and not self.order.startswith("last")
        keys = [summary.skill.id for summary in listed if summary.is_watched]
        unwatched = [summary.skill.id for summary in listed if not summary.is_watched]
        has_unused = any(
            query.matches_fields(_filter_fields(unused.skill)) for unused in self.unused
        )
        if has_unused and not query.is_about_cards:
            keys.append(NEVER_RAN)
        if keys and unwatched:
            keys.append(UNWATCHED)
        return keys + unwatched

    def _matches(self, summary: SkillSummary, query: FilterQuery) -> bool:
        """Tell whether a skill passes the filter, going by its patterns for `status:` and `is:`."""
        statuses = [pattern.status.value for pattern in summary.concerns]
        traits = [pattern.relevance.value for pattern in summary.concerns]
        traits += ("blamed" for pattern in summary.concerns if pattern.trail)
        sessions = (self.board.sessions[run.session] for run in summary.runs)
        if any(session.is_reviewed_for(summary.skill) for session in sessions):
            traits.append("reviewed")
        admitted = query.accepts_any("status", statuses) and query.accepts_any("is", traits)
        return admitted and query.matches_fields(_filter_fields(summary.skill))

    def row(self, key: str) -> Row:
        if key == UNWATCHED:
            return Row("", "", "", "Not watched (w)", quiet=True)
        if key == NEVER_RAN:
            names = ", ".join(unused.skill.label for unused in self.unused)
            return Row(f"Never ran ({len(self.unused)})", "", "", names, quiet=True)
        summary = self.summaries[key]
        concern = next(iter(summary.concerns), None)
        last = f"{ages.short(summary.last_run, self.triage.clock()):>4}"
        if self._shows_tokens:
            last = f"{amounts.tokens(summary.typical.tokens):>6}"
        note = lesson_words.headline(concern.display_card) if concern else summary.skill.belongs_to
        if concern and concern.status is Status.HOLDING and concern.since_mend:
            note = f"{concern.since_mend.failing} of {concern.since_mend.runs} since"
        return Row(
            name=summary.skill.label,
            where="",
            figures=f"{summary.count.runs} {summary.count.failing:>7} {last}",
            note=note,
            flag=status_words.name_status(concern.status) if concern else "",
            quiet=not (concern or summary.count.failing),
            status=concern.status if concern else None,
            trend=pattern_history.trend_chart([run.is_failing for run in summary.runs]),
        )

    def details(self, key: str) -> RowDetails:
        """Return a divider's details. A skill's own page is read by a worker instead."""
        if key == UNWATCHED:
            return RowDetails("Not watched", [], list(ABOUT_UNWATCHED))
        return RowDetails("Never ran", [], [ABOUT_UNUSED, *map(_describe_unused, self.unused)])

    def topic(self, keys: Sequence[str]) -> RetroTopic:
        return RetroTopic(skill=self.summaries[keys[0]].skill)

    def chosen_rows(self) -> list[str]:
        return [self.cursor] if self.cursor in self.summaries else []

    def available_keys(self, target: CursorTarget) -> list[str]:
        if target.skill is None:
            return ["/"] if self.cursor else []
        keys = []
        if target.skill.id not in self.board.watches:
            keys.append("w")
        if target.place:
            keys.append("n")
        if target.pattern:
            keys.append("enter")
        keys += [key for key in super().available_keys(target) if key not in ("l", "d", "m")]
        return [*keys, "o", "f"]

    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        if not learned:
            return "Nothing is decided on a whole skill. enter opens a step's pattern."
        receipt = self.triage.conclude(self.topic(keys), outcome, learned)
        done = self.record_decision(keys[0], receipt).finished
        also = f", and {entries(len(done))} done" if done else ""
        return f"{count(len(learned), 'lesson')} kept{also}. u undoes it."

    def empty_message(self) -> list[str]:
        if self.is_loading:
            return ["Reading your history…"]
        return ["No skill has run.", "Each one that a session loads is counted here, line by line."]


def _describe_unused(unused: UnusedSkill) -> str:
    """Name a skill that never ran, and say how much context its description has taken up."""
    size = count(unused.listing_chars, "character")
    return f"{unused.skill.label}\n  {size} in each of {count(unused.offered, 'session')}"


def _filter_fields(skill: Skill) -> dict[str, str]:
    """Return the text that the filter searches for a skill, by field."""
    return {"skill": skill.label, "repo": skill.home, "": f"{skill.title} {skill.home}"}
