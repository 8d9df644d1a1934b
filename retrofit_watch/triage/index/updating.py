"""Brings the store up to date with the transcripts, holding the lock only to write."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from functools import cache
from typing import NamedTuple

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.session import Session
from retrofit_watch.skills.source import Source
from retrofit_watch.system import claude_settings
from retrofit_watch.system.pausing import Pause
from retrofit_watch.transcript import files
from retrofit_watch.triage.index import kit_files, parallel, removed_checkouts, storing, transcripts
from retrofit_watch.triage.index.entries import QueueEntries
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.index.reading import SessionReader, SessionReading
from retrofit_watch.triage.index.transcripts import TranscriptState
from retrofit_watch.triage.store.store import Store

SAVE_SECONDS = 0.5  # each write waits for the disk, so readings are gathered for this long


class Progress(NamedTuple):
    read: int
    total: int


class _FullSession(NamedTuple):
    """A session with what the store leaves out: prose, and the cards of unwatched skills."""

    stored: Session  # it stands in for this one, for as long as the store has this one
    full: Session


class Index:
    """Decides which sessions need reading, has them read, and stores the results."""

    def __init__(
        self,
        store: Store,
        entries: QueueEntries,
        skills: KnownSkills,
        lock: AbstractContextManager[object],
    ) -> None:
        self.transcripts: dict[str, TranscriptState] = {}  # by session
        self.changes = 0  # how often those have changed
        self._store = store
        self._entries = entries
        self._skills = skills
        self._lock = lock
        self._retention_days = cache(claude_settings.retention_days)
        self._visited: set[Source] = set()  # unwatched sources, whose cards this process has read
        self._in_memory: dict[str, _FullSession] = {}

    def sessions(self) -> dict[str, Session]:
        """Return the stored sessions by id, each in full where this process has it so."""
        sessions = dict(self._store.sessions)
        for id_, (stored, full) in self._in_memory.items():
            if sessions.get(id_) is stored:
                sessions[id_] = full
        return sessions

    def read_entries(
        self, entries: Sequence[Entry], pause: Pause, prose: bool
    ) -> Iterator[Progress]:
        """Read the entries' sessions that have changed, or with `prose` lack their sentences."""
        found = self._find_sessions_of(entries, pause)
        due = [each for each in found if self._is_due(each) or (prose and self._lacks_prose(each))]
        yield from self._read(due, pause, in_full=True)

    def read_everything(self, pause: Pause, since: float) -> Iterator[Progress]:
        """Read the entries' sessions that have changed, and then all others written `since`."""
        queued = self._find_sessions_of(self._entries.listing.entries, pause)
        taken = {name for each in queued for name in (each.id, files.session_of(each.transcript))}
        others = []
        for path in files.all_transcripts():
            pause()
            if (id_ := files.session_of(path)) not in taken:
                others.append(self._to_read(id_, path))
        sessions = queued + transcripts.newest_first(others, since)
        yield from self._read(list(filter(self._is_due, sessions)), pause)
        with self._lock:
            self._skills.catch_up()
            kit_files.adopt(self._store, self._skills)
            removed_checkouts.rejoin(self._store, self._skills)
        # Only now is it known that some of their folders are a watched skill's.
        newly_watched = [each for each in sessions if self._is_whole(each) and self._is_due(each)]
        yield from self._read(newly_watched, pause)

    def read_forks(self, session: Session, pause: Pause) -> None:
        """Read the forks of a headless session, in which it may have been retried."""
        paths = [] if session.job.was_attended else files.forks_of(session.transcript)
        forks = [self._to_read(files.session_of(path), path) for path in paths]
        for _ in self._read(list(filter(self._is_due, forks)), pause):
            pass

    def read_unwatched(self, ids: Iterable[str], sources: Collection[Source], pause: Pause) -> None:
        """Read these sessions for the cards of unwatched sources, which stay in memory."""
        self._visited.update(sources)
        locator, known = files.TranscriptLocator(), self.sessions()
        sessions = []
        for id_ in ids:
            if not known[id_].origin and (path := locator.locate(known[id_].transcript, id_)):
                sessions.append(self._to_read(id_, path))
        for _ in self._read(sessions, pause, in_full=True):
            pass

    def add_review(self, found: SessionReading) -> None:
        """Store a review and its findings with the session that it read."""
        store, id_ = self._store, found.session.id
        with store.writing(is_optional=True):
            before = store.sessions[id_]
            added = storing.add_review(store, found)
        stored, full = self._in_memory.get(id_, (None, before))
        if stored is before:
            self._in_memory[id_] = _FullSession(store.sessions[id_], full.with_reviews_of(added))

    def reader(self) -> SessionReader:
        """Make a reader that knows today's watched skills, for any thread or process."""
        with self._lock:
            owners = self._skills.owners.copy(self._skills.watches)
        also = set(self._visited)
        return SessionReader(
            owners.config, owners.skill_of, owners.watch_of_any_copy, also, with_instructions=True
        )

    def _find_sessions_of(self, entries: Sequence[Entry], pause: Pause) -> list[Session]:
        """Find the entries' transcripts, the pending and the newest first. Note those now gone."""
        locator, sessions = files.TranscriptLocator(), []
        ordered = sorted(entries, key=lambda each: (bool(each.done_ts), -each.ts))
        for id_, entry in {each.session: each for each in ordered}.items():
            pause()
            if path := self._locate(entry, locator):
                session = self._to_read(id_, path)
                sessions.append(session)
                if not self._is_due(session):
                    self._note_expiry(session)
            else:
                fault = self._store.unreadable
                trouble = f"it is gone, and its cards are out of reach: {fault}" if fault else ""
                self._set_state(id_, TranscriptState(gone=True, trouble=trouble))
        return sessions

    def _locate(self, entry: Entry, locator: files.TranscriptLocator) -> str | None:
        """Find an entry's transcript, by the path that any entry of its session recorded."""
        of_session = reversed(self._entries.by_session.get(entry.session, [entry]))
        for recorded in dict.fromkeys(each.transcript for each in of_session):
            if path := locator.locate(recorded, entry.session):
                return path
        return None

    def _to_read(self, id_: str, path: str) -> Session:
        """Describe the session at this path for a reader."""
        stored, entries = self._store.sessions.get(id_), self._entries.by_session.get(id_, ())
        return transcripts.describe_for_reader(id_, path, stored, entries)

    def _is_due(self, session: Session) -> bool:
        """Tell whether reading a session could give anything that the store lacks."""
        stored = self._store.sessions.get(session.id)
        return not transcripts.is_current(stored, session, self._skills.watches)

    def _is_whole(self, session: Session) -> bool:
        """Tell whether a session is stored, from a reading that met no trouble."""
        stored = self._store.sessions.get(session.id)
        return stored is not None and not (stored.unreadable or stored.is_provisional)

    def _lacks_prose(self, session: Session) -> bool:
        """Tell whether its cards were stored without sentences that this process has not read."""
        stored, in_memory = self._store.sessions.get(session.id), self._in_memory.get(session.id)
        return bool(
            stored and stored.lacks_prose and not (in_memory and in_memory.stored is stored)
        )

    def _read(
        self, sessions: list[Session], pause: Pause, in_full: bool = False
    ) -> Iterator[Progress]:
        """Read and store these sessions. With `in_full`, keep in memory what is not stored."""
        if not sessions:
            return
        yield Progress(0, len(sessions))
        read, saved_at = 0, time.monotonic()
        unsaved: list[parallel.Result[SessionReading]] = []
        with closing(parallel.read(self.reader().read, sessions, pause)) as batches:
            for batch in batches:
                unsaved += batch
                read += len(batch)
                if read == len(sessions) or time.monotonic() > saved_at + SAVE_SECONDS:
                    self._save(unsaved, in_full or bool(self._visited))
                    saved_at, unsaved = time.monotonic(), []
                yield Progress(read, len(sessions))

    def _save(self, results: list[parallel.Result[SessionReading]], in_full: bool) -> None:
        """Store these readings in one write, and note why each failed one failed."""
        store = self._store
        with self._lock, store.writing(is_optional=True):
            anchored = storing.find_anchored_records(store)
            for session, reading in results:
                if not isinstance(reading, SessionReading):
                    self._set_state(session.id, TranscriptState(trouble=reading))
                    continue
                if not self._is_overtaken(session) and (in_full or self._is_due(session)):
                    full = storing.store_session(store, reading, anchored)
                    stored = store.sessions[session.id]
                    self._in_memory.pop(session.id, None)
                    if in_full and (stored.lacks_prose or len(stored.cards) < len(full.cards)):
                        self._in_memory[session.id] = _FullSession(stored, full)
                self._note_expiry(session)

    def _is_overtaken(self, session: Session) -> bool:
        """Tell whether another thread or process has since stored a later state of the session."""
        stored = self._store.sessions.get(session.id)
        if stored is None or stored.stamps == session.stamps:
            return False
        return stored.stamps == files.stamps(session.transcript)

    def _note_expiry(self, session: Session) -> None:
        """Note that a session's transcript is there, and when the client will delete it."""
        stored = self._store.sessions.get(session.id)
        days = self._retention_days(stored.cwd if stored and session.watches else "")
        _, written_ns = session.stamps[""]
        self._set_state(session.id, TranscriptState(expires=written_ns / 1e9 + days * 86400))

    def _set_state(self, id_: str, state: TranscriptState) -> None:
        with self._lock:
            if self.transcripts.get(id_) != state:
                self.transcripts[id_] = state
                self.changes += 1
