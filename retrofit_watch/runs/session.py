"""All that is known of one session: its runs, the texts that they loaded, and its cards."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Optional

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.cost import Cost, total
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.files import Stamps, last_written
from retrofit_watch.transcript.job_tracker import Job


@dataclass(frozen=True, eq=False)
class Version:
    """One text of one of a skill's files. The skill's own versions are those of its entry file."""

    id: str
    skill: str
    file: str
    wording: Wording
    is_whole: bool  # a session can read a part of a file

    @classmethod
    def of(cls, skill: str, file: str, wording: Wording, is_whole: bool) -> "Version":
        content = f"{skill}\n{file}\n{is_whole}\n{wording.text}".encode("utf-8", "replace")
        return cls(hashlib.sha256(content).hexdigest()[:16], skill, file, wording, is_whole)


@dataclass(frozen=True)
class LineCoverage:
    """A run's way through one version, by the indexes of its lines."""

    version: str
    reached: frozenset[int]
    failed: frozenset[int]
    unproven: frozenset[int] = frozenset()  # reached, but seen neither to pass nor to fail


@dataclass(eq=False)
class Run:
    """A session's use of one version of a skill. With no recorded text, it has no version."""

    session: str
    skill: Skill
    source: Source
    at: float
    record: str  # of its load, which a fork's copy shares
    version: str = ""
    is_failing: bool = False
    passages: tuple[LineCoverage, ...] = ()
    cost: Cost = field(default_factory=Cost)
    was_typed: Optional[bool] = None  # or else the model chose it
    until: float = 0  # the last event of its task


@dataclass(frozen=True)
class Review:
    """That a model has read one skill's run. Its findings are among the session's cards."""

    skill: Skill
    at: float
    until: float  # the session's last record at the time
    passed: tuple[str, ...] = ()  # a record of each mended pattern that the run was seen to pass
    spared: tuple[str, ...] = ()  # the records that it picked, but in findings that were dropped


@dataclass(frozen=True, eq=False)
class Session:
    # What to read, and for whom.
    id: str
    transcript: str
    stamps: Stamps = field(default_factory=dict)
    watches: tuple[Watch, ...] = ()  # those of its entries
    data_dirs: tuple[str, ...] = ()  # those that have an entry for it
    origin: str = ""  # where it was imported from; none of its paths is then of this machine

    # What a reading found.
    rules: int = 0
    redone_by: int = 0  # later rules, which went over its cards without the transcript
    written: float = 0  # the time of its last record
    cwd: str = ""
    branch: str = ""
    job: Job = field(default_factory=Job)
    routes: tuple[str, ...] = ()  # the model providers that its transcript names
    projects_provider: Optional[str] = None  # the one that its project chose, when first read
    skipped_lines: int = 0
    unreadable: tuple[str, ...] = ()  # subagent files, each with the cause
    watched: tuple[Source, ...] = ()  # the sources whose cards are kept
    tallies: tuple[Tally, ...] = ()  # as the hook would have counted
    taught: tuple[str, ...] = ()  # the args whose lessons it took up itself
    runs: tuple[Run, ...] = ()
    cards: tuple[Card, ...] = ()
    unknown_cards: tuple[str, ...] = ()  # in JSON, as another release wrote them

    requests: tuple[Card, ...] = ()  # the first after each run of a watched skill, and every retry
    passed_calls: frozenset[str] = frozenset()  # if a kit was at work; see `same_call`
    offered: dict[str, int] = field(default_factory=dict)  # each skill's size in the listing
    reviews: tuple[Review, ...] = ()  # the latest of each skill

    lacks_prose: bool = False  # the transcript has sentences that the cards were stored without
    has_lost_records: bool = False  # so its runs are not all in its files
    is_provisional: bool = False  # git left a question unanswered, so it is read again

    def cards_of(self, watches: Iterable[Watch]) -> list[Card]:
        """An entry knows its skills by name, and two of a session's can have the same."""
        others = {watch: self._namesakes_of(watch) for watch in watches}
        return [
            card
            for card in self.cards
            if card.belongs_to(watch for watch in others if card.skill not in others[watch])
        ]

    def _namesakes_of(self, watch: Watch) -> set[Skill]:
        """A repo's skill is no installed plugin's, and was likelier loaded from that repo."""

        def likeness(run: Run) -> tuple[bool, bool]:
            is_below = run.source.path.startswith((f"{watch.repo}/", f"{watch.repo}\\"))
            return not run.skill.plugin, is_below

        named = [e for e in self.runs if watch.mode == "lean" and e.skill.name == watch.arg]
        best = max(map(likeness, named), default=None)
        own = {run.skill for run in named if likeness(run) == best}
        return {run.skill for run in named} - own if watch.repo else set()

    def review_of(self, skill: Skill) -> Optional[Review]:
        return next((each for each in self.reviews if each.skill == skill), None)

    @property
    def is_reviewed(self) -> bool:
        return any(self.is_reviewed_for(each.skill) for each in self.reviews)

    def is_reviewed_for(self, skill: Skill) -> bool:
        """Tell whether a review has read all of the skill's task. Other tasks may have followed."""
        review = self.review_of(skill)
        ends = (each.until or self.written for each in self.runs if each.skill == skill)
        return review is not None and review.until >= min(self.written, max(ends, default=0))

    def has_passed_over(self, card: Card) -> bool:
        """Whether a review read the event of this near card, and made nothing of it."""
        review = self.review_of(card.skill) if self.reviews else None
        was_left = review and card.at <= review.until and card.record not in review.spared
        return bool(was_left) and not (card.is_tied or card.is_finding)

    def with_reviews_of(self, other: "Session") -> "Session":
        """Of two findings on one record, a sure one stays, then one with a line, then the later."""
        if not other.reviews:
            return self
        every = (each for each in (*self.cards, *other.cards) if each.is_finding)
        best_last = sorted(every, key=lambda e: (e.is_tied, bool(e.blame), e.found_at))
        findings = {each.record: each for each in best_last}
        reviews = sorted(self.reviews + other.reviews, key=lambda each: (each.until, each.at))
        sure = [each for each in findings.values() if each.is_tied and not each.is_copy]
        return replace(
            self,
            runs=tuple(_failed_by(run, sure) for run in self.runs),
            cards=(*(each for each in self.cards if not each.is_finding), *findings.values()),
            reviews=tuple({each.skill: each for each in reviews}.values()),
        )

    def with_skills(self, skill_of: Callable[[Skill], Skill]) -> "Session":
        return replace(
            self,
            runs=tuple(replace(each, skill=skill_of(each.skill)) for each in self.runs),
            cards=tuple(replace(each, skill=skill_of(each.skill)) for each in self.cards),
            requests=tuple(replace(each, skill=skill_of(each.skill)) for each in self.requests),
            reviews=tuple(replace(each, skill=skill_of(each.skill)) for each in self.reviews),
        )

    @property
    def size(self) -> int:
        return sum(size for size, _ in self.stamps.values())

    @property
    def touched(self) -> float:
        """When its files were last written."""
        return last_written(self.stamps) if self.stamps else self.written


def _failed_by(run: Run, findings: Iterable[Card]) -> Run:
    own = [e for e in findings if e.skill == run.skill and e.version in ("", run.version)]

    def with_blames(passage: LineCoverage) -> LineCoverage:
        lines = {e.blame.index for e in own if e.blame and e.blame.version == passage.version}
        reached, failed = passage.reached | lines, passage.failed | lines
        return LineCoverage(passage.version, reached, failed, passage.unproven - lines)

    passages = tuple(map(with_blames, run.passages))
    return replace(run, is_failing=True, passages=passages) if own else run


def merged(runs: Iterable[Run]) -> tuple[Run, ...]:
    """One for each version, however often the session or its subagents loaded it."""
    return tuple(replace(_as_one(e), cost=total(run.cost for run in e)) for e in _by_version(runs))


def of_both_readings(runs: Iterable[Run]) -> tuple[Run, ...]:
    """The same, for two readings of one session, which have counted the same requests."""
    costs = ((each, [run.cost for run in each]) for each in _by_version(runs))
    return tuple(replace(_as_one(e), cost=max(own, key=lambda c: c.size)) for e, own in costs)


def costs_by_session(runs: Iterable[Run]) -> list[Cost]:
    """A fork that does not say what it copied has the same load, and counts no request again."""
    by_load: dict[object, Run] = {}
    for run in sorted(runs, key=lambda each: each.cost.size):
        by_load[run.record or run.session, run.source, run.version] = run
    by_session: dict[str, list[Cost]] = {}
    for run in by_load.values():
        by_session.setdefault(run.session, []).append(run.cost)
    return list(map(total, by_session.values()))


def _by_version(runs: Iterable[Run]) -> Iterable[list[Run]]:
    found: dict[object, list[Run]] = {}
    for run in sorted(runs, key=lambda each: each.at):
        found.setdefault((run.skill, run.source, run.version), []).append(run)
    return found.values()


def _as_one(runs: list[Run]) -> Run:
    passages = tuple(dict.fromkeys(each for run in runs for each in run.passages))
    is_failing, until = any(each.is_failing for each in runs), max(each.until for each in runs)
    return replace(runs[0], is_failing=is_failing, passages=passages, until=until)
