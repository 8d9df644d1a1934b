"""Prepares the review request for one session, and checks and stores its answer."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from retrofit_watch import UserError
from retrofit_watch.model import request
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.request import ModelRequest
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Review, Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import config, disk
from retrofit_watch.system.jsonl import Json
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript import files
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index import parallel
from retrofit_watch.triage.index.reading import SessionReader, SessionReading
from retrofit_watch.triage.reviews import answer_checks
from retrofit_watch.triage.reviews.answer_checks import CheckedAnswer
from retrofit_watch.triage.reviews.digest import Digest, KnownPattern
from retrofit_watch.triage.service import Triage


@dataclass(frozen=True)
class PreparedRequest:
    """The digest and known patterns that are sent, and that the answer is checked against."""

    digest: Digest
    known: list[KnownPattern]

    @property
    def is_empty(self) -> bool:
        """Whether there is no event to ask about, as when the run was cut off at its load."""
        return not self.digest.items

    @property
    def request(self) -> ModelRequest:
        return request.build_review_request(self.digest.text(self.known))


@dataclass(frozen=True, eq=False)
class ReviewJob:
    """The review of one session of the history, or of a lone file of which nothing is stored."""

    session: Session
    recipient: Recipient
    skills: frozenset[Skill] = frozenset()  # the skills to review; empty means all that were loaded
    triage: Triage | None = None  # None for a lone file
    # The time up to which an earlier review read this session, or the session that it forked from.
    read_until: float = 0

    @classmethod
    def from_file(cls, path: str, recipient: Recipient) -> ReviewJob:
        """Make a job for a lone transcript file. Raise `UserError` if the file cannot be read."""
        try:
            disk.open_regular(path).close()
        except OSError as error:
            raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
        cwd = files.working_folder(path)
        path = os.path.abspath(path)
        return cls(Session(files.session_of(path), path, files.stamps(path), cwd=cwd), recipient)

    @property
    def is_overtaken(self) -> bool:
        """Whether another review has read the session since this job was planned."""
        if self.triage is None:
            return False
        current = self.triage.refresh().sessions.get(self.session.id)
        return current is not None and current.reviews != self.session.reviews

    def draft(self, pause: Pause = never_pause) -> PreparedRequest:
        """Read the session's transcript, and prepare the request for its review."""
        return self._make_preparer().prepare(self.session, pause)

    def _make_preparer(self) -> _RequestPreparer:
        """Make a preparer with today's patterns, which an earlier answer may have added to."""
        if self.triage is None:
            return _RequestPreparer(SessionReader(config.load()), self.skills, [])
        board = self.triage.refresh()
        fork_prompts = []
        for prompt in board.phases.retries(self.session.id):
            is_from_a_fork = prompt.session != self.session.id
            if is_from_a_fork and not self.recipient.find_other_providers(
                board.sessions[prompt.session]
            ):
                fork_prompts.append(prompt.text)
        reader = self.triage.index.reader()
        known = _find_known_patterns(board, self.session, self.recipient)
        return _RequestPreparer(reader, self.skills, known, fork_prompts, self.read_until)

    def check(self, draft: PreparedRequest, answer: Json) -> CheckedAnswer:
        """Check a model's answer against the request that was sent."""
        now = self.triage.clock() if self.triage else time.time()
        return answer_checks.check(answer, draft.digest, draft.known, self.session.cards, now)

    def store_answer(self, draft: PreparedRequest, checked: CheckedAnswer) -> None:
        """Store the findings, and that each skill was reviewed, unless this is a lone file."""
        if self.triage is None:
            return
        session = self.session
        now = self.triage.clock()
        reviews = []
        for run in draft.digest.runs.values():
            passed = tuple(card.record for card in checked.passed if card.skill == run.skill)
            spared = tuple(checked.spared)
            if self.read_until and (earlier := session.review_of(run.skill)):
                passed = earlier.passed + passed
                spared = earlier.spared + spared
            reviews.append(Review(run.skill, now, session.written, passed, spared))
        cards = tuple(checked.findings)
        reviewed = replace(session, runs=(), requests=(), cards=cards, reviews=tuple(reviews))
        versions = {file.version.id: file.version for file in draft.digest.loaded_files}
        self.triage.store_review(SessionReading(reviewed, versions))


@dataclass(frozen=True)
class _RequestPreparer:
    """Prepares a request without using the store, so that any process can do the work."""

    reader: SessionReader
    skills: frozenset[Skill]
    known: list[KnownPattern]
    retries: Sequence[str] = ()
    read_until: float = 0

    def prepare(self, session: Session, pause: Pause) -> PreparedRequest:
        """Digest a session. Raise `UserError` if it cannot be read or ran no wanted skill."""
        try:
            timeline = self.reader.timeline_without_secrets(session, pause)
            digest = Digest(timeline, self._is_wanted, self.retries, self.read_until)
        except OSError as error:
            raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
        if not digest.runs:
            raise UserError("its transcript has no run of a skill")
        return PreparedRequest(digest, self.known)

    def _is_wanted(self, skill: Skill) -> bool:
        return not self.skills or skill in self.skills


def build_requests(
    jobs: Sequence[ReviewJob], pause: Pause = never_pause
) -> list[ModelRequest | str | None]:
    """Build the request that each job would send now, on all the cores if there are many.

    A job with nothing to ask gives None, and a job that fails gives the reason as a string.
    """
    preparers = {job.session.transcript: job._make_preparer() for job in jobs}
    sessions = [job.session for job in jobs]
    results = {}
    for batch in parallel.read(partial(_build_request, preparers), sessions, pause):
        for session, result in batch:
            results[session.transcript] = result
    return [results[session.transcript] for session in sessions]


def _build_request(
    preparers: dict[str, _RequestPreparer], session: Session, pause: Pause
) -> ModelRequest | None:
    """Build a session's request with the preparer for its transcript, or None if it is empty."""
    prepared = preparers[session.transcript].prepare(session, pause)
    return None if prepared.is_empty else prepared.request


def _find_known_patterns(
    board: Board, session: Session, recipient: Recipient
) -> list[KnownPattern]:
    """Find the patterns of a session's skills that may be shown to the model.

    The mends that this session can prove come first, so that there is room for them.
    """

    def may_be_sent(card: Card) -> bool:
        # A card's summary can quote its session, which may have been made with another provider.
        return card.session == session.id or not recipient.find_other_providers(
            board.sessions[card.session]
        )

    skills = {run.skill for run in session.every_run}
    known = []
    for pattern in board.ranked_patterns:
        if pattern.skill not in skills or pattern.is_far:
            continue
        candidates = [pattern.finding, pattern.example]
        candidates += [cards[0] for cards in pattern.sessions]
        example = next((card for card in candidates if card and may_be_sent(card)), None)
        if example is None:
            continue
        is_mended = False
        if pattern.finding and pattern.mend:
            runs = [run for run in session.runs if run.skill == pattern.skill]
            is_mended = any(pattern.mend.is_in(run) for run in runs)
        known.append(KnownPattern(pattern.id, example, is_mended))
    return sorted(known, key=lambda pattern: not pattern.is_mended)
