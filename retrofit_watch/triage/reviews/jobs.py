"""One request of a review: a session of the history, or a file of which nothing is stored."""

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
from retrofit_watch.transcript import files
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.index import parallel
from retrofit_watch.triage.index.reading import Pause, SessionReader, SessionReading
from retrofit_watch.triage.reviews import answer_checks
from retrofit_watch.triage.reviews.answer_checks import CheckedAnswer
from retrofit_watch.triage.reviews.digest import Digest, KnownPattern
from retrofit_watch.triage.service import Triage


@dataclass(frozen=True)
class PreparedRequest:
    """What is sent, and what the answer is checked against."""

    digest: Digest
    known: list[KnownPattern]

    @property
    def is_empty(self) -> bool:
        """The run was cut off at its load, so there is nothing to ask."""
        return not self.digest.items

    @property
    def request(self) -> ModelRequest:
        return request.for_review(self.digest.text(self.known))


@dataclass(frozen=True, eq=False)
class ReviewJob:
    session: Session
    recipient: Recipient
    skills: frozenset[Skill] = frozenset()  # of a file, none: it is all that the file loads
    triage: Triage | None = None
    read_until: float = 0  # by an earlier review, of it or of the session that it is a fork of

    @classmethod
    def of_file(cls, path: str, recipient: Recipient) -> ReviewJob:
        try:
            disk.open_regular(path).close()
        except OSError as error:
            raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
        path, cwd = os.path.abspath(path), files.working_folder(path)
        return cls(Session(files.session_of(path), path, files.stamps(path), cwd=cwd), recipient)

    @property
    def is_overtaken(self) -> bool:
        """Another review has read it since it was planned."""
        today = self.triage.refresh().sessions.get(self.session.id) if self.triage else None
        return today is not None and today.reviews != self.session.reviews

    def draft(self, pause: Pause = bool) -> PreparedRequest:
        return self._drafter().draft(self.session, pause)

    def _drafter(self) -> _RequestPreparer:
        """With the patterns as they are now, which an earlier answer may have added to."""
        if self.triage is None:
            return _RequestPreparer(SessionReader(config.load()), self.skills, [])
        board, id_ = self.triage.refresh(), self.session.id
        of_forks = (each for each in board.phases.retries(id_) if each.session != id_)
        others_in = self.recipient.others_in
        retries = [each.text for each in of_forks if not others_in(board.sessions[each.session])]
        reader = self.triage.index.reader()
        known = _known(board, self.session, self.recipient)
        return _RequestPreparer(reader, self.skills, known, retries, self.read_until)

    def check(self, draft: PreparedRequest, answer: Json) -> CheckedAnswer:
        now = self.triage.clock() if self.triage else time.time()
        return answer_checks.check(answer, draft.digest, draft.known, self.session.cards, now)

    def keep(self, draft: PreparedRequest, checked: CheckedAnswer) -> None:
        if self.triage is None:
            return
        session, now = self.session, self.triage.clock()
        reviews = []
        for skill in (each.skill for each in draft.digest.runs.values()):
            passed, spared = _passed(checked, skill), tuple(checked.spared)
            if self.read_until and (earlier := session.review_of(skill)):
                passed, spared = earlier.passed + passed, earlier.spared + spared
            reviews.append(Review(skill, now, session.written, passed, spared))
        cards = tuple(checked.findings)
        found = replace(session, runs=(), requests=(), cards=cards, reviews=tuple(reviews))
        versions = {each.version.id: each.version for each in draft.digest.files_in_context}
        self.triage.keep_review(SessionReading(found, versions))


@dataclass(frozen=True)
class _RequestPreparer:
    """It needs nothing of the store, so any process can run it."""

    reader: SessionReader
    skills: frozenset[Skill]
    known: list[KnownPattern]
    retries: Sequence[str] = ()
    read_until: float = 0

    def draft(self, session: Session, pause: Pause) -> PreparedRequest:
        try:
            timeline = self.reader.timeline(session, pause)
            digest = Digest(timeline, self._is_wanted, self.retries, self.read_until)
        except OSError as error:
            raise UserError(f"cannot read the transcript: {disk.explain(error)}") from None
        if not digest.runs:
            raise UserError("its transcript has no run of a skill")
        return PreparedRequest(digest, self.known)

    def _is_wanted(self, skill: Skill) -> bool:
        return not self.skills or skill in self.skills


def requests(jobs: Sequence[ReviewJob], pause: Pause = bool) -> list[ModelRequest | str | None]:
    """What each would send now, if anything, or why it cannot. Many are built on all the cores."""
    work = partial(_request, {each.session.transcript: each._drafter() for each in jobs})
    batches = parallel.read(work, [each.session for each in jobs], pause)
    found = {session.transcript: result for batch in batches for session, result in batch}
    return [found[each.session.transcript] for each in jobs]


def _request(
    drafters: dict[str, _RequestPreparer], session: Session, pause: Pause
) -> ModelRequest | None:
    draft = drafters[session.transcript].draft(session, pause)
    return None if draft.is_empty else draft.request


def _passed(checked: CheckedAnswer, skill: Skill) -> tuple[str, ...]:
    return tuple(each.record for each in checked.passed if each.skill == skill)


def _known(board: Board, session: Session, recipient: Recipient) -> list[KnownPattern]:
    """The mends that this run can prove come first, so that there is room for them."""
    skills, found = {each.skill for each in session.runs}, []

    def may_be_sent(card: Card) -> bool:
        """Its summary can be the words of its session."""
        return card.session == session.id or not recipient.others_in(board.sessions[card.session])

    for pattern in (e for e in board.ranked_patterns if e.skill in skills and not e.is_far):
        best = pattern.finding, pattern.example, *(each[0] for each in pattern.sessions)
        if example := next((each for each in best if each and may_be_sent(each)), None):
            runs = (each for each in session.runs if each.skill == pattern.skill)
            is_mended = pattern.finding and pattern.mend and any(map(pattern.mend.is_in, runs))
            found.append(KnownPattern(pattern.id, example, bool(is_mended)))
    return sorted(found, key=lambda each: not each.is_mended)
