"""Brings the store up to date with the transcripts, holding the lock only to write."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from functools import cache
from typing import NamedTuple

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.session import Session
from retrofit_watch.skills.source import Source
from retrofit_watch.system import settings
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.transcript import files
from retrofit_watch.triage.index import kit_files, parallel, removed_checkouts, storing, transcripts
from retrofit_watch.triage.index.entries import QueueEntries
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.index.reading import Pause, SessionReader, SessionReading
from retrofit_watch.triage.index.transcripts import TranscriptState
from retrofit_watch.triage.store.store import Store

SAVE_SECONDS = 0.5  # each write waits for the disk, so readings are gathered for this long


class Progress(NamedTuple):
    read: int
    total: int


class Index:
    def __init__(
        self,
        store: Store,
        entries: QueueEntries,
        skills: KnownSkills,
        parse: Parser,
        lock: AbstractContextManager[object],
    ) -> None:
        self.transcripts: dict[str, TranscriptState] = {}
        self.changes = 0  # of those, and of the sessions that are in memory only
        self._store, self._entries, self._skills = store, entries, skills
        self._parse, self._lock = parse, lock
        self._retention_days = cache(settings.retention_days)
        self._visited: set[Source] = set()  # unwatched sources, whose cards this process has read
        # What is known beyond the store, each with the stored session that it stands in for.
        self._unstored: dict[str, tuple[Session | None, Session]] = {}

    def sessions(self) -> dict[str, Session]:
        stored = self._store.sessions
        own = {id_: new for id_, (old, new) in self._unstored.items() if stored.get(id_) is old}
        return {**stored, **own}

    def of_entries(self, entries: Sequence[Entry], pause: Pause, prose: bool) -> Iterator[Progress]:
        """With `prose`, their cards get the sentences that the store does not keep."""
        found = self._of_entries(entries, pause)
        yield from self._read([each for each in found if self._is_due(each, prose)], pause, prose)

    def of_everything(self, pause: Pause, since: float, runs_first: bool) -> Iterator[Progress]:
        """The entries' sessions, and then all others. Their runs can be known ahead of that."""
        found = self._of_entries(self._entries.listing.entries, pause)
        names = {name for each in found for name in (each.id, files.session_of(each.transcript))}
        others = []
        for path in files.all_transcripts():
            pause()
            if (id_ := files.session_of(path)) not in names:
                others.append(self._to_read(id_, path))
        every = found + transcripts.newest_first(others, since)
        due = list(filter(self._is_due, every))
        if runs_first:
            yield from self._outline(due, pause)
        yield from self._read(due, pause)
        with self._lock:  # only now is it known that some of their folders are a watched skill's
            self._skills.catch_up()
            kit_files.adopt(self._store, self._skills)
            removed_checkouts.rejoin(self._store, self._skills)
        stored = ((each, self._store.sessions.get(each.id)) for each in every)
        whole = [e for e, kept in stored if kept and not (kept.unreadable or kept.is_provisional)]
        yield from self._read(list(filter(self._is_due, whole)), pause)

    def of_forks(self, session: Session, pause: Pause) -> None:
        """Read the forks of a headless session, in which it may have been retried."""
        forks = [] if session.job.was_attended else files.forks_of(session.transcript)
        found = (self._to_read(files.session_of(path), path) for path in forks)
        for _ in self._read(list(filter(self._is_due, found)), pause):
            pass

    def on_demand(self, ids: Iterable[str], sources: Collection[Source], pause: Pause) -> None:
        """The cards of skills that are not watched, for this process alone."""
        self._visited.update(sources)
        locator, sessions = files.TranscriptLocator(), self.sessions()
        local = (sessions[each] for each in ids if not sessions[each].origin)
        found = ((each.id, locator.locate(each.transcript, each.id)) for each in local)
        for _ in self._read([self._to_read(id_, path) for id_, path in found if path], pause, True):
            pass

    def add_review(self, found: SessionReading) -> None:
        store, id_ = self._store, found.session.id
        with store.writing(is_optional=True):
            before, news = store.sessions[id_], storing.add_review(store, found)
        stood_for, full = self._unstored.get(id_, (None, before))
        if stood_for is before:
            self._unstored[id_] = store.sessions[id_], full.with_reviews_of(news)

    def _of_entries(self, entries: Sequence[Entry], pause: Pause) -> list[Session]:
        """The pending ones first, and of those the newest."""
        locator, found = files.TranscriptLocator(), []
        ordered = sorted(entries, key=lambda each: (bool(each.done_ts), -each.ts))
        for id_, entry in {each.session: each for each in ordered}.items():
            pause()
            known = reversed(self._entries.by_session.get(id_, [entry]))
            recorded = dict.fromkeys(each.transcript for each in known)
            if path := next(filter(None, (locator.locate(e, id_) for e in recorded)), None):
                found.append(self._to_read(id_, path))
                if not self._is_due(found[-1]):
                    self._note_found(found[-1])
            else:
                fault = self._store.unreadable
                trouble = fault and f"it is gone, and its cards are out of reach: {fault}"
                self._note(id_, TranscriptState(gone=True, trouble=trouble))
        return found

    def _to_read(self, id_: str, path: str) -> Session:
        kept, entries = self._store.sessions.get(id_), self._entries.by_session.get(id_, ())
        return transcripts.to_read(id_, path, kept, entries)

    def _is_due(self, session: Session, prose: bool = False) -> bool:
        kept = self._store.sessions.get(session.id)
        has_prose = self._unstored.get(session.id, (None,))[0] is kept
        if prose and kept and kept.lacks_prose and not has_prose:
            return True
        return not transcripts.is_current(kept, session, self._skills.watches)

    def reader(self) -> SessionReader:
        with self._lock:
            owners = self._skills.owners.copy(self._skills.watches)
        also, watch_of = set(self._visited), owners.watch_of_any_copy
        return SessionReader(owners.config, owners.skill_of, watch_of, also, self._parse)

    def _outline(self, sessions: list[Session], pause: Pause) -> Iterator[Progress]:
        reader = self.reader()
        for session in (each for each in sessions if each.id not in self._store.sessions):
            pause()
            with suppress(OSError):  # reading it in full will say why
                outline = reader.outline(session)
                with self._lock:
                    self._unstored.setdefault(session.id, (None, outline))
                    self._skills.meet(outline.runs)
                    self.changes += 1
            yield Progress(0, len(sessions))

    def _read(
        self, sessions: list[Session], pause: Pause, prose: bool = False
    ) -> Iterator[Progress]:
        if not sessions:
            return
        yield Progress(0, len(sessions))
        read, saved, unsaved = 0, time.monotonic(), list[parallel.Result[SessionReading]]()
        with closing(parallel.read(self.reader().read, sessions, pause)) as batches:
            for batch in batches:
                unsaved += batch
                read += len(batch)
                if read == len(sessions) or time.monotonic() > saved + SAVE_SECONDS:
                    self._keep(unsaved, prose or bool(self._visited))
                    saved, unsaved = time.monotonic(), []
                yield Progress(read, len(sessions))

    def _keep(self, results: list[parallel.Result[SessionReading]], in_full: bool) -> None:
        store = self._store
        with self._lock, store.writing(is_optional=True):
            anchored = storing.anchors(store)
            for session, reading in results:
                if not isinstance(reading, SessionReading):
                    self._note(session.id, TranscriptState(trouble=reading))
                    continue
                kept = store.sessions.get(session.id)
                # Another thread or process may have been quicker, and have read more of it.
                is_stale = kept and session.stamps != kept.stamps == files.stamps(
                    session.transcript
                )
                if not is_stale and (in_full or self._is_due(session)):
                    full = storing.keep(store, reading, anchored)
                    self._unstored.pop(session.id, None)
                    if in_full:
                        self._unstored[session.id] = store.sessions[session.id], full
                self._note_found(session)

    def _note_found(self, session: Session) -> None:
        kept = self._store.sessions.get(session.id)
        days = self._retention_days(kept.cwd if kept and session.watches else "")
        self._note(session.id, TranscriptState(expires=session.stamps[""][1] / 1e9 + days * 86400))

    def _note(self, id_: str, state: TranscriptState) -> None:
        with self._lock:
            if self.transcripts.get(id_) != state:
                self.transcripts[id_] = state
                self.changes += 1
