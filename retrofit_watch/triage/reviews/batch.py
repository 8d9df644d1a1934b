"""Sends a plan's jobs, a few side by side and within a budget. Each answer is kept as it comes."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from retrofit_watch import UserError
from retrofit_watch.model.client import POLL_SECONDS, ClaudeClient, ClaudeProcess
from retrofit_watch.model.reply import ModelReply
from retrofit_watch.runs.card import Card
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import paths
from retrofit_watch.system.lock import LockBusy, locked
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.jobs import PreparedRequest, ReviewJob
from retrofit_watch.triage.store.database import StoreFault

SIDE_BY_SIDE = 4
MAX_FAILURES_IN_A_ROW = 5


@dataclass
class ReviewCounts:
    total: int
    reviewed: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)  # a session, and why
    dropped: int = 0
    cost: float = 0
    findings: list[Card] = field(default_factory=list)
    stopped_by: str = ""  # why no more requests are started

    @property
    def left(self) -> int:
        return self.total - self.reviewed - len(self.failures)


class _Stopped(Exception):
    """While a session was being read."""


class ReviewBatch:
    def __init__(self, jobs: Sequence[ReviewJob], client: ClaudeClient, budget: float) -> None:
        self.tally = ReviewCounts(len(jobs))
        self._client, self._budget = client, budget
        self._waiting = list(jobs)
        self._running: dict[ClaudeProcess, tuple[ReviewJob, PreparedRequest]] = {}
        self._is_over = False
        self._failures_in_a_row = 0
        self._costs: list[float] = []  # of the requests so far

    def stop(self, why: str) -> None:
        """At once, from any thread."""
        self.tally.stopped_by, self._is_over = why, True

    def run(self, pause: Pause = bool) -> Generator[ReviewCounts, None, None]:
        """A step for each answer. However it ends, no child is left, and no answer is lost."""
        with ExitStack() as stack:
            try:
                if any(each.triage for each in self._waiting):
                    stack.enter_context(locked(os.path.join(paths.store_dir(), "review.lock"), 0))
            except UserError:  # both would pay for the same sessions
                self.stop("another review is running")
            stack.callback(self._end_children)
            stack.callback(self._collect)
            while not self._is_over and (self._start_one(pause) or self._running):
                pause()
                if self._collect():
                    yield self.tally
                elif not self._next():
                    time.sleep(POLL_SECONDS)
        yield self.tally

    def _end_children(self) -> None:
        for call in self._running:
            call.close()

    def _next(self) -> ReviewJob | None:
        """Sessions that share a skill go in order, so that each knows the earlier findings."""
        if self.tally.stopped_by or not self._has_room():
            return None
        taken: set[Skill] = {skill for job, _ in self._running.values() for skill in job.skills}
        for job in self._waiting:
            if taken.isdisjoint(job.skills):
                return job
            taken |= job.skills
        return None

    def _has_room(self) -> bool:
        """Count the running requests as spent. No more run at once than have told their cost."""
        running = len(self._running)
        at_worst = self.tally.cost + running * max(self._costs, default=0)
        at_once = min(SIDE_BY_SIDE, len(self._costs))
        return not running or (running < at_once and at_worst < self._budget)

    def _start_one(self, pause: Pause) -> bool:
        def unless_stopped() -> None:
            pause()
            if self._is_over:
                raise _Stopped

        if job := self._next():
            self._waiting.remove(job)
            try:
                if job.is_overtaken:
                    self.tally.reviewed += 1
                    return True
                draft = job.draft(unless_stopped)
                unless_stopped()
                if draft.is_empty:
                    job.keep(draft, job.check(draft, {"findings": []}))
                    self.tally.reviewed += 1
                    return True
            except _Stopped:
                return False
            except UserError as problem:
                self._fail(job, problem)
                return True
            try:
                self._running[self._client.start(draft.request, job.recipient)] = job, draft
            except UserError as problem:
                self._take(job, draft, ModelReply(failure=str(problem), is_hopeless=True))
        return job is not None

    def _collect(self) -> bool:
        answered = {call: reply for call in self._running if (reply := call.poll())}
        for call, reply in answered.items():
            self._take(*self._running[call], reply)
            call.close()
            del self._running[call]
        return bool(answered)

    def _take(self, job: ReviewJob, draft: PreparedRequest, reply: ModelReply) -> None:
        tally = self.tally
        tally.cost += reply.cost
        self._costs += [reply.cost] * bool(reply.cost)
        if reply.cost and job.triage:
            past_requests.note_cost(reply.cost, self._client.model)
        try:
            if reply.answer is None:
                raise UserError(reply.failure)
            checked = job.check(draft, reply.answer)
            tally.dropped += checked.dropped
            tally.findings += checked.findings  # to be shown even if they cannot be kept
            job.keep(draft, checked)
        except UserError as problem:
            self._fail(job, problem)
            self._failures_in_a_row += 1
            if reply.is_hopeless or isinstance(problem, (StoreFault, LockBusy)):
                tally.stopped_by = str(problem)  # those that run are paid for, and may end
        else:
            tally.reviewed, self._failures_in_a_row = tally.reviewed + 1, 0
        tally.stopped_by = tally.stopped_by or self._why_no_more(reply)

    def _fail(self, job: ReviewJob, problem: UserError) -> None:
        self.tally.failures.append((job.session.id, str(problem)))
        if job.triage:
            past_requests.note_failure(job.session.id)

    def _why_no_more(self, reply: ModelReply) -> str:
        if not self._waiting:
            return ""
        if self.tally.cost >= self._budget:
            return f"the budget of ${self._budget:.2f} is spent"
        if reply.answer is not None and not reply.cost:
            return "an answer came with no cost, so the budget cannot be kept"
        is_broken = self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW
        return f"{MAX_FAILURES_IN_A_ROW} requests in a row failed" if is_broken else ""
