"""Defines what is known of one session: its runs, the texts that they loaded, and its cards."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Optional

from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.cost import Cost, add_up
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.files import Stamps, last_written
from retrofit_watch.transcript.job_name_and_ending import Job


@dataclass(frozen=True, eq=False)
class Version:
    """One text of one of a skill's files. The skill's own versions are those of its entry file."""

    id: str
    skill: str
    file: str
    wording: Wording
    is_whole: bool  # false if the session read only a part of the file

    @classmethod
    def from_content(cls, skill: str, file: str, wording: Wording, is_whole: bool) -> "Version":
        """Make a version whose id is a digest of its content."""
        content = f"{skill}\n{file}\n{is_whole}\n{wording.text}".encode("utf-8", "replace")
        return cls(hashlib.sha256(content).hexdigest()[:16], skill, file, wording, is_whole)


@dataclass(frozen=True)
class LineCoverage:
    """The indexes of the lines of one version that a run reached, and that failed."""

    version: str
    reached: frozenset[int]
    failed: frozenset[int]
    unproven: frozenset[int] = frozenset()  # reached lines not seen to pass or to fail


@dataclass(eq=False)
class Run:
    """A session's use of one version of a skill. With no recorded text, it has no version."""

    session: str
    skill: Skill
    source: Source
    at: float
    record: str  # the record of its load, which a fork's copy shares
    version: str = ""
    is_failing: bool = False
    passages: tuple[LineCoverage, ...] = ()
    cost: Cost = field(default_factory=Cost)
    was_typed: Optional[bool] = None  # whether the user invoked it, rather than the model
    until: float = 0  # the time of the last event of its task


@dataclass(frozen=True)
class Review:
    """The record that a model read a skill's run. The findings are among the session's cards."""

    skill: Skill
    at: float
    until: float  # the time of the session's last record when it was reviewed
    passed: tuple[str, ...] = ()  # a record of each mended pattern that the run was seen to pass
    spared: tuple[str, ...] = ()  # the records of the findings that were dropped


@dataclass(frozen=True, eq=False)
class Session:
    """One session: where its transcript is, and what a reading of it found."""

    # What to read, and for whom.
    id: str
    transcript: str
    stamps: Stamps = field(default_factory=dict)
    watches: tuple[Watch, ...] = ()  # the watches of its entries
    data_dirs: tuple[str, ...] = ()  # the data directories that have an entry for it
    origin: str = ""  # where it was imported from; none of its paths is then of this machine

    # What a reading found.
    rules: int = 0  # the `RULES` that it was read under
    redone_by: int = 0  # the later `RULES` that went over its cards without the transcript
    written: float = 0  # the time of its last record
    cwd: str = ""
    branch: str = ""
    job: Job = field(default_factory=Job)
    routes: tuple[str, ...] = ()  # the model providers that its transcript names
    projects_provider: Optional[str] = None  # its project's provider when it was first read
    skipped_lines: int = 0
    unreadable: tuple[str, ...] = ()  # the files that could not be read, each with the cause
    watched: tuple[Source, ...] = ()  # the sources whose cards are kept
    tallies: tuple[Tally, ...] = ()  # the friction as the hook would have counted it
    taught: tuple[str, ...] = ()  # the args of the watches whose lessons it took up itself
    runs: tuple[Run, ...] = ()
    # It stands for the instructions of the session's repo, if the session recorded none.
    bare_run: Optional[Run] = None
    cards: tuple[Card, ...] = ()
    unknown_cards: tuple[str, ...] = ()  # cards that another release wrote, in JSON

    # The user's first request after each run of a watched skill, and every retry.
    requests: tuple[Card, ...] = ()
    # The digests of the calls that passed, if a kit was at work. See `call_digests`.
    passed_calls: frozenset[str] = frozenset()
    offered: dict[str, int] = field(default_factory=dict)  # each skill's size in the listing
    reviews: tuple[Review, ...] = ()  # the latest review of each skill

    lacks_prose: bool = False  # the transcript has sentences that the cards were stored without
    has_lost_records: bool = False  # its files no longer hold all of its runs
    is_provisional: bool = False  # git left a question unanswered, so it is read again

    @property
    def every_run(self) -> tuple[Run, ...]:
        """The session's runs, with its `bare_run`."""
        return (*self.runs, self.bare_run) if self.bare_run else self.runs

    def cards_of(self, watches: Iterable[Watch]) -> list[Card]:
        """List the cards that belong to any of these watches.

        An entry knows its skills by name, so the cards of other skills of that name are left out.
        """
        namesakes = {watch: self._find_namesakes(watch) for watch in watches}
        return [
            card
            for card in self.cards
            if card.belongs_to(watch for watch in namesakes if card.skill not in namesakes[watch])
        ]

    def _find_namesakes(self, watch: Watch) -> set[Skill]:
        """Find the session's skills that have the name of a watched skill, but are other skills."""
        if watch.mode != "lean" or not watch.repo:
            return set()

        # A repo's skill is no installed plugin's, and was more likely loaded from that repo.
        def rank(run: Run) -> tuple[bool, bool]:
            is_in_repo = run.source.path.startswith((f"{watch.repo}/", f"{watch.repo}\\"))
            return not run.skill.plugin, is_in_repo

        named_runs = [run for run in self.runs if run.skill.name == watch.arg]
        best_rank = max(map(rank, named_runs), default=None)
        watched_skills = {run.skill for run in named_runs if rank(run) == best_rank}
        return {run.skill for run in named_runs} - watched_skills

    def review_of(self, skill: Skill) -> Optional[Review]:
        """Return the latest review of a skill's run in this session, if there is one."""
        return next((review for review in self.reviews if review.skill == skill), None)

    @property
    def is_reviewed(self) -> bool:
        """Whether a review has read all of the task of at least one skill."""
        return any(self.is_reviewed_for(review.skill) for review in self.reviews)

    def is_reviewed_for(self, skill: Skill) -> bool:
        """Tell whether a review has read all of the skill's task. Other tasks may have followed."""
        review = self.review_of(skill)
        ends = (run.until or self.written for run in self.runs if run.skill == skill)
        return review is not None and review.until >= min(self.written, max(ends, default=0))

    def has_passed_over(self, card: Card) -> bool:
        """Tell whether a review read the event of a rule's untied card, and made nothing of it."""
        was_tied = card.is_tied or card.reason is Reason.PASSED_OVER
        return not was_tied and self.was_read_by_a_review(card)

    def was_read_by_a_review(self, card: Card) -> bool:
        """Tell whether a review read the event of a rule's card, and lost no finding on it."""
        review = self.review_of(card.skill) if self.reviews else None
        if review is None or card.is_finding:
            return False
        return card.at <= review.until and card.record not in review.spared

    def with_reviews_of(self, other: "Session") -> "Session":
        """Return this session with the reviews and findings of `other` merged in.

        Of two findings on one record, a sure one wins, then one with a line, then the later one.
        """
        if not other.reviews:
            return self
        all_findings = [card for card in (*self.cards, *other.cards) if card.is_finding]
        all_findings.sort(key=lambda card: (card.is_tied, bool(card.blame), card.found_at))
        findings = {card.record: card for card in all_findings}.values()
        sure_findings = [card for card in findings if card.is_tied and not card.is_copy]
        rule_cards = [card for card in self.cards if not card.is_finding]
        reviews = sorted(self.reviews + other.reviews, key=lambda review: (review.until, review.at))
        return replace(
            self,
            runs=tuple(_mark_failures(run, sure_findings) for run in self.runs),
            cards=(*rule_cards, *findings),
            reviews=tuple({review.skill: review for review in reviews}.values()),
        )

    def with_skills(self, skill_of: Callable[[Skill], Skill]) -> "Session":
        """Return this session with every skill in it replaced by what `skill_of` returns."""
        return replace(
            self,
            runs=tuple(replace(run, skill=skill_of(run.skill)) for run in self.runs),
            cards=tuple(replace(card, skill=skill_of(card.skill)) for card in self.cards),
            requests=tuple(replace(card, skill=skill_of(card.skill)) for card in self.requests),
            reviews=tuple(replace(review, skill=skill_of(review.skill)) for review in self.reviews),
        )

    @property
    def size(self) -> int:
        """The total size of the session's files, in bytes."""
        return sum(size for size, _ in self.stamps.values())

    @property
    def touched(self) -> float:
        """The time at which the session's files were last written."""
        return last_written(self.stamps) if self.stamps else self.written


def _mark_failures(run: Run, findings: Iterable[Card]) -> Run:
    """Mark a run as failing, and its blamed lines as failed, if any of the findings is about it."""
    its_findings = [
        card for card in findings if card.skill == run.skill and card.version in ("", run.version)
    ]
    if not its_findings:
        return run
    blames = [card.blame for card in its_findings if card.blame]
    passages = []
    for coverage in run.passages:
        lines = {blame.index for blame in blames if blame.version == coverage.version}
        passages.append(
            LineCoverage(
                coverage.version,
                reached=coverage.reached | lines,
                failed=coverage.failed | lines,
                unproven=coverage.unproven - lines,
            )
        )
    return replace(run, is_failing=True, passages=tuple(passages))


def merge_runs(runs: Iterable[Run]) -> tuple[Run, ...]:
    """Merge a session's runs into one for each version, adding up their costs.

    The session and its subagents can load the same version many times.
    """
    return tuple(
        _combine(group, add_up(run.cost for run in group)) for group in _group_by_version(runs)
    )


def merge_runs_of_both_readings(runs: Iterable[Run]) -> tuple[Run, ...]:
    """Merge the runs from two readings of a session into one for each version.

    Both readings have counted the same requests, so the larger cost stands, and not the sum.
    """
    combined = []
    for group in _group_by_version(runs):
        costliest = max(group, key=lambda run: run.cost.size)
        combined.append(_combine(group, costliest.cost))
    return tuple(combined)


def costs_by_session(runs: Iterable[Run]) -> list[Cost]:
    """Return the total cost of these runs in each session, counting each load once.

    A fork that does not say what it copied has the same load as its parent. Only the costlier of
    the two runs counts, so that no request is counted again.
    """
    by_load: dict[object, Run] = {}
    for run in sorted(runs, key=lambda run: run.cost.size):
        by_load[run.record or run.session, run.source, run.version] = run
    by_session: dict[str, list[Cost]] = {}
    for run in by_load.values():
        by_session.setdefault(run.session, []).append(run.cost)
    return list(map(add_up, by_session.values()))


def _group_by_version(runs: Iterable[Run]) -> Iterable[list[Run]]:
    """Group the runs by skill, source and version, with the earliest first in each group."""
    groups: dict[object, list[Run]] = {}
    for run in sorted(runs, key=lambda run: run.at):
        groups.setdefault((run.skill, run.source, run.version), []).append(run)
    return groups.values()


def _combine(runs: list[Run], cost: Cost) -> Run:
    """Combine runs of one version into a single run with this cost."""
    return replace(
        runs[0],
        is_failing=any(run.is_failing for run in runs),
        passages=tuple(dict.fromkeys(coverage for run in runs for coverage in run.passages)),
        cost=cost,
        until=max(run.until for run in runs),
    )
