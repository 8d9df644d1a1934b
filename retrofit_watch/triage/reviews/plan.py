"""Plans a review: which sessions it would send, in which order, and how many tokens that is."""

from __future__ import annotations

import math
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
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript.files import TranscriptLocator
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.jobs import ReviewJob, build_requests
from retrofit_watch.triage.service import Triage

MEASURED = 20  # the most digests built to estimate a plan's size; the rest are assumed alike


class SkipReason(Enum):
    """Why a plan leaves a session out."""

    REVIEWED = "already reviewed"
    RUNNING = "still running"
    OTHER_PROVIDER = "made with another model provider"
    NO_TRANSCRIPT = "with no transcript here"


@dataclass
class ReviewPlan:
    """The jobs that a review would run, in order, and the counts of the sessions it skips."""

    recipient: Recipient = field(default_factory=Recipient.for_reviews)
    jobs: list[ReviewJob] = field(default_factory=list)
    skipped: Counter[SkipReason] = field(default_factory=Counter)

    @property
    def repos(self) -> list[str]:
        """The names of the jobs' repos, starting with the repo that has the most sessions."""
        projects = (location.project_of(job.session.cwd) for job in self.jobs)
        names = Counter(paths.checkout_name(project) for project in projects)
        return [name for name, _ in names.most_common() if name]

    @property
    def other_providers(self) -> set[str]:
        """The other providers of sessions that are sent anyway, because the user named them."""
        return {
            name for job in self.jobs for name in self.recipient.find_other_providers(job.session)
        }

    def estimate_tokens(self, pause: Pause = never_pause) -> int:
        """Estimate the tokens of all the requests from an evenly spaced sample."""
        stride = max(1, math.ceil(len(self.jobs) / MEASURED))
        sample = build_requests(self.jobs[::stride], pause)
        sizes = [request.tokens for request in sample if isinstance(request, ModelRequest)]
        return sum(sizes) * len(self.jobs) // max(len(sizes), 1)

    def first_request(self, pause: Pause = never_pause) -> ModelRequest:
        """Return the first request that can be built, or raise the last job's error."""
        for job in self.jobs[:-1]:
            with suppress(UserError):  # One unreadable transcript must not hold up the others.
                return job.draft(pause).request
        return self.jobs[-1].draft(pause).request


def plan_review(
    triage: Triage, topics: Iterable[RetroTopic] = (), since: float = 0, again: bool = False
) -> ReviewPlan:
    """Plan a review of the topics' sessions or, with no topic, of the watched skills' runs.

    The likeliest lessons come first. With `again`, sessions that were reviewed are not skipped.
    """
    board = triage.refresh()
    plan = ReviewPlan()
    locator = TranscriptLocator()
    if triage.store_fault:
        raise UserError(f"{triage.store_fault}. A review's findings could not be kept.")
    topics = list(topics)
    named = {
        entry_state.entry.session
        for topic in topics
        for entry_state in topic.entry_states_on(board)
    }
    pending = {entry.session for entry in board.listing.pending}
    wanted = _find_wanted_sessions(board, topics)
    plan.skipped[SkipReason.NO_TRANSCRIPT] = len(named - wanted.keys())
    for session in _sort_by_priority([board.sessions[id_] for id_ in wanted], pending):
        is_named = session.id in named
        is_queued = is_named or session.id in pending
        skills = _choose_skills(session, board, wanted[session.id], is_queued)
        if not any(run.skill in skills and run.at >= since for run in session.every_run):
            continue
        unread = frozenset(skill for skill in skills if again or not session.is_reviewed_for(skill))
        if not unread:
            plan.skipped[SkipReason.REVIEWED] += 1
        elif session.origin or not (path := locator.locate(session.transcript, session.id)):
            plan.skipped[SkipReason.NO_TRANSCRIPT] += 1
        elif not is_named and running_sessions.is_running(session, triage.clock()):
            plan.skipped[SkipReason.RUNNING] += 1
        elif not is_named and plan.recipient.find_other_providers(session):
            plan.skipped[SkipReason.OTHER_PROVIDER] += 1
        else:
            until = 0 if again else min(_find_read_until(session, skill, board) for skill in unread)
            located = replace(session, transcript=path)
            plan.jobs.append(ReviewJob(located, plan.recipient, unread, triage, until))
    plan.skipped = +plan.skipped  # A Counter's unary plus drops the counts of zero.
    return plan


def _sort_by_priority(sessions: list[Session], pending: Collection[str]) -> list[Session]:
    """Sort sessions: pending entries first, then sessions with signs of a lesson, then the newest.

    A session whose request has failed waits behind all that have not been tried yet.
    """
    failed_at = past_requests.load_failure_times()

    def sort_key(session: Session) -> tuple[object, ...]:
        has_no_sign = all(card.is_far or card.skill.is_instructions for card in session.cards)
        id_ = session.id
        return failed_at.get(id_, 0), id_ not in pending, has_no_sign, -session.written, id_

    return sorted(sessions, key=sort_key)


def _find_read_until(session: Session, skill: Skill, board: Board) -> float:
    """Find the time up to which a review has read a session for a skill, or 0 if none has."""
    if review := session.review_of(skill):
        return review.until
    # A fork has the events of its first try, at their original times.
    first_try = board.sessions.get(session.job.retry_of)
    if first_try and (review := first_try.review_of(skill)):
        began = min((run.at for run in session.runs if run.skill == skill), default=0)
        return min(review.until, began - 0.001)
    return 0


def _find_wanted_sessions(board: Board, topics: Collection[RetroTopic]) -> dict[str, set[Skill]]:
    """Map the id of each session of the topics to the skills asked for, watched or not.

    With no topic, every session is wanted. Sessions that have not been read in full are left out.
    """
    wanted: dict[str, set[Skill]] = {}
    if not topics:
        wanted = {id_: set() for id_ in board.sessions}
    for topic in topics:
        for entry_state in topic.entry_states_on(board):
            wanted.setdefault(entry_state.entry.session, set())
        for pattern_id in topic.patterns:
            if pattern_id in board.patterns:
                for card in board.patterns[pattern_id].originals:
                    wanted.setdefault(card.session, set()).add(card.skill)
        if topic.skill and topic.skill.is_instructions:
            for card in board.cards.get(topic.skill, ()):  # only those of its patterns
                wanted.setdefault(card.session, set()).add(card.skill)
        elif topic.skill:
            for run in board.runs.get(topic.skill, ()):
                wanted.setdefault(run.session, set()).add(run.skill)
    return {id_: skills for id_, skills in wanted.items() if id_ in board.sessions}


def _choose_skills(
    session: Session, board: Board, asked: set[Skill], is_queued: bool
) -> frozenset[Skill]:
    """Return the skills to review in a session: those asked for, and its watched skills.

    An entry's skills stay watched for its session, whatever the config says by now.
    """
    watched = (
        run.skill
        for run in session.runs
        if not run.skill.is_instructions  # every session has those, so they must be asked for
        and (run.skill.id in board.watches or (is_queued and run.source in session.watched))
    )
    return frozenset(asked.union(watched))
