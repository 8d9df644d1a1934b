"""Which sessions a review would send, in which order, and how much that is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum

from retrofit_watch import UserError
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.runs.session import Session
from retrofit_watch.skills import location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import paths
from retrofit_watch.transcript.files import TranscriptLocator
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.jobs import ReviewJob, requests
from retrofit_watch.triage.service import Triage

MEASURED = 20  # digests; the rest are taken to be like them


class SkipReason(Enum):
    REVIEWED = "already reviewed"
    RUNNING = "still running"
    OTHER_PROVIDER = "made with another model provider"
    NO_TRANSCRIPT = "with no transcript here"


@dataclass
class ReviewPlan:
    recipient: Recipient = field(default_factory=Recipient.of_reviews)
    jobs: list[ReviewJob] = field(default_factory=list)
    skipped: Counter[SkipReason] = field(default_factory=Counter)

    @property
    def repos(self) -> list[str]:
        """The one with the most sessions first."""
        names = Counter(paths.checkout_name(location.project_of(e.session.cwd)) for e in self.jobs)
        return [name for name, _ in names.most_common() if name]

    @property
    def other_providers(self) -> set[str]:
        """Of the sessions that are sent all the same, because they were named."""
        return {name for job in self.jobs for name in self.recipient.others_in(job.session)}

    def tokens(self, pause: Pause = bool) -> int:
        sample = requests(self.jobs[:: -(-len(self.jobs) // MEASURED) or 1], pause)
        sizes = [each.tokens for each in sample if isinstance(each, ModelRequest)]
        return sum(sizes) * len(self.jobs) // max(len(sizes), 1)

    def first_request(self, pause: Pause = bool) -> ModelRequest:
        """One transcript that cannot be read does not hold up the others."""
        for job in self.jobs[:-1]:
            with suppress(UserError):
                return job.draft(pause).request
        return self.jobs[-1].draft(pause).request


def of(
    triage: Triage, topics: Iterable[RetroTopic] = (), since: float = 0, again: bool = False
) -> ReviewPlan:
    """With no topic, the watched skills' runs. The likeliest lessons come first."""
    board, plan, locator = triage.refresh(), ReviewPlan(), TranscriptLocator()
    if triage.store_fault:
        raise UserError(f"{triage.store_fault}. A review's findings could not be kept.")
    topics = list(topics)
    named = {entry_state.entry.session for each in topics for entry_state in each.cases_on(board)}
    pending = {each.session for each in board.listing.pending}
    wanted = _wanted(board, topics)
    plan.skipped[SkipReason.NO_TRANSCRIPT] = len(named - wanted.keys())
    for session in _in_order([board.sessions[id_] for id_ in wanted], pending):
        id_ = session.id
        skills = _skills(session, board, wanted[id_], id_ in named or id_ in pending)
        if not any(each.skill in skills and each.at >= since for each in session.runs):
            continue
        unread = frozenset(each for each in skills if again or not session.is_reviewed_for(each))
        if not unread:
            plan.skipped[SkipReason.REVIEWED] += 1
        elif session.origin or not (path := locator.locate(session.transcript, id_)):
            plan.skipped[SkipReason.NO_TRANSCRIPT] += 1
        elif id_ not in named and running_sessions.is_running(session, triage.clock()):
            plan.skipped[SkipReason.RUNNING] += 1
        elif id_ not in named and plan.recipient.others_in(session):
            plan.skipped[SkipReason.OTHER_PROVIDER] += 1
        else:
            until = 0 if again else min(_read_until(session, each, board) for each in unread)
            found = replace(session, transcript=path)
            plan.jobs.append(ReviewJob(found, plan.recipient, unread, triage, until))
    plan.skipped = +plan.skipped
    return plan


def _in_order(sessions: list[Session], pending: Collection[str]) -> list[Session]:
    """Put pending entries first, then those with signs of a lesson, then the newest.

    One whose request has failed waits behind all that are not yet tried.
    """
    failed = past_requests.failures()

    def place(session: Session) -> tuple[object, ...]:
        has_no_sign = all(each.is_far for each in session.cards)
        id_ = session.id
        return failed.get(id_, 0), id_ not in pending, has_no_sign, -session.written, id_

    return sorted(sessions, key=place)


def _read_until(session: Session, skill: Skill, board: Board) -> float:
    """Find how far a review has read it. A fork has the events of its first try, at their times."""
    if own := session.review_of(skill):
        return own.until
    first_try = board.sessions.get(session.job.retry_of)
    if first_try and (review := first_try.review_of(skill)):
        began = min((run.at for run in session.runs if run.skill == skill), default=0)
        return min(review.until, began - 0.001)
    return 0


def _wanted(board: Board, topics: Collection[RetroTopic]) -> dict[str, set[Skill]]:
    """By session, with the skills that were asked for, which may not be watched."""
    found: dict[str, set[Skill]] = {} if topics else {id_: set() for id_ in board.sessions}
    for topic in topics:
        for entry_state in topic.cases_on(board):
            found.setdefault(entry_state.entry.session, set())
        patterns = (board.patterns[each] for each in topic.patterns if each in board.patterns)
        met = [(card.session, card.skill) for each in patterns for card in each.originals]
        ran = board.runs.get(topic.skill, ()) if topic.skill else ()
        for session, skill in (*met, *((each.session, each.skill) for each in ran)):
            found.setdefault(session, set()).add(skill)
    known = (id_ for id_ in found if id_ in board.sessions and not board.sessions[id_].is_outline)
    return {id_: found[id_] for id_ in known}


def _skills(session: Session, board: Board, asked: set[Skill], is_queued: bool) -> frozenset[Skill]:
    """An entry's skills stay watched for its session, whatever the config says by now."""
    watched = (
        run.skill
        for run in session.runs
        if run.skill.id in board.watches or (is_queued and run.source in session.watched)
    )
    return frozenset(asked.union(watched))
