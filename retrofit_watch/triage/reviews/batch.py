"""Sends a plan's jobs a few at a time, within a budget, and stores each answer as it comes."""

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
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.triage.reviews import past_requests
from retrofit_watch.triage.reviews.jobs import PreparedRequest, ReviewJob
from retrofit_watch.triage.store.database import StoreFault

SIDE_BY_SIDE = 4
MAX_FAILURES_IN_A_ROW = 5


@dataclass
class ReviewCounts:
    """The progress and the results of a batch so far."""

    total: int
    reviewed: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)  # session ids, with the reasons
    dropped: int = 0  # the findings that their session did not bear out
    cost: float = 0  # dollars
    findings: list[Card] = field(default_factory=list)
    stopped_by: str = ""  # why no more requests are started

    @property
    def left(self) -> int:
        """The number of sessions that have neither been reviewed nor failed."""
        return self.total - self.reviewed - len(self.failures)


class _Stopped(Exception):
    """Raised when the batch is stopped while a session is being read."""


class ReviewBatch:
    """Runs review jobs through `claude` until they are done or the budget is spent."""

    def __init__(self, jobs: Sequence[ReviewJob], client: ClaudeClient, budget: float) -> None:
        self.tally = ReviewCounts(len(jobs))
        self._client = client
        self._budget = budget
        self._waiting = list(jobs)
        self._running: dict[ClaudeProcess, tuple[ReviewJob, PreparedRequest]] = {}
        self._is_stopped = False
        self._failures_in_a_row = 0
        self._costs: list[float] = []  # the cost of each request so far

    def stop(self, why: str) -> None:
        """Stop the batch without waiting for running requests. Any thread may call this."""
        self.tally.stopped_by = why
        self._is_stopped = True

    def run(self, pause: Pause = never_pause) -> Generator[ReviewCounts, None, None]:
        """Run the jobs, and yield the counts whenever answers arrive and once at the end.

        However the run ends, no child process is left and no answer is lost.
        """
        with ExitStack() as stack:
            try:
                if any(job.triage for job in self._waiting):
                    stack.enter_context(locked(os.path.join(paths.store_dir(), "review.lock"), 0))
            except UserError:  # Two reviews at once would both pay for the same sessions.
                self.stop("another review is running")
            stack.callback(self._close_processes)
            stack.callback(self._collect_replies)
            while not self._is_stopped and (self._start_next_job(pause) or self._running):
                pause()
                if self._collect_replies():
                    yield self.tally
                elif not self._find_next_job():
                    time.sleep(POLL_SECONDS)
        yield self.tally

    def _close_processes(self) -> None:
        for process in self._running:
            process.close()

    def _find_next_job(self) -> ReviewJob | None:
        """Find the first waiting job that may start now.

        Sessions that share a skill go in order, so that each review knows the earlier findings.
        """
        if self.tally.stopped_by or not self._has_room():
            return None
        busy_skills: set[Skill] = set()
        for job, _ in self._running.values():
            busy_skills |= job.skills
        for job in self._waiting:
            if busy_skills.isdisjoint(job.skills):
                return job
            busy_skills |= job.skills
        return None

    def _has_room(self) -> bool:
        """Tell whether another request may start, within the budget and the parallel limit.

        Each running request is assumed to cost as much as the dearest so far. Past the first, no
        more requests run at once than have already reported their cost.
        """
        running = len(self._running)
        worst_cost = self.tally.cost + running * max(self._costs, default=0)
        max_running = min(SIDE_BY_SIDE, len(self._costs))
        return not running or (running < max_running and worst_cost < self._budget)

    def _start_next_job(self, pause: Pause) -> bool:
        """Start the next job, or settle it if it needs no request. Tell whether either was done."""

        def pause_or_stop() -> None:
            pause()
            if self._is_stopped:
                raise _Stopped

        job = self._find_next_job()
        if job is None:
            return False
        self._waiting.remove(job)
        try:
            if job.is_overtaken:
                self.tally.reviewed += 1
                return True
            draft = job.draft(pause_or_stop)
            pause_or_stop()
            if draft.is_empty:
                job.store_answer(draft, job.check(draft, {"findings": []}))
                self.tally.reviewed += 1
                return True
        except _Stopped:
            return False
        except UserError as problem:
            self._record_failure(job, problem)
            return True
        try:
            process = self._client.start(draft.request, job.recipient)
            self._running[process] = (job, draft)
        except UserError as problem:
            self._handle_reply(job, draft, ModelReply(failure=str(problem), is_hopeless=True))
        return True

    def _collect_replies(self) -> bool:
        """Handle the replies that have arrived, and tell whether there were any."""
        replies = {process: reply for process in self._running if (reply := process.poll())}
        for process, reply in replies.items():
            job, draft = self._running[process]
            self._handle_reply(job, draft, reply)
            process.close()
            del self._running[process]
        return bool(replies)

    def _handle_reply(self, job: ReviewJob, draft: PreparedRequest, reply: ModelReply) -> None:
        """Count a reply's cost, check and store its answer, and decide whether to go on."""
        tally = self.tally
        tally.cost += reply.cost
        if reply.cost:
            self._costs.append(reply.cost)
            if job.triage:
                past_requests.note_cost(reply.cost, self._client.model)
        try:
            if reply.answer is None:
                raise UserError(reply.failure)
            checked = job.check(draft, reply.answer)
            tally.dropped += checked.dropped
            tally.findings += checked.findings  # They are shown even if they cannot be stored.
            job.store_answer(draft, checked)
        except UserError as problem:
            self._record_failure(job, problem)
            self._failures_in_a_row += 1
            if reply.is_hopeless or isinstance(problem, (StoreFault, LockBusy)):
                # The running requests are already paid for, so they are left to finish.
                tally.stopped_by = str(problem)
        else:
            tally.reviewed += 1
            self._failures_in_a_row = 0
        if not tally.stopped_by:
            tally.stopped_by = self._find_reason_to_stop(reply)

    def _record_failure(self, job: ReviewJob, problem: UserError) -> None:
        """Count a job as failed, and remember that so that later plans try its session last."""
        self.tally.failures.append((job.session.id, str(problem)))
        if job.triage:
            past_requests.note_failure(job.session.id)

    def _find_reason_to_stop(self, reply: ModelReply) -> str:
        """Return why no waiting job should start after this reply, or "" to go on."""
        if not self._waiting:
            return ""
        if self.tally.cost >= self._budget:
            return f"the budget of ${self._budget:.2f} is spent"
        if reply.answer is not None and not reply.cost:
            return "an answer came with no cost, so the budget cannot be kept"
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            return f"{MAX_FAILURES_IN_A_ROW} requests in a row failed"
        return ""
