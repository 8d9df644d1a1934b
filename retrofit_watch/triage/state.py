"""This process's copy of the queue and the store, kept in step with both."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from retrofit_watch import Problem, queue
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, paths
from retrofit_watch.triage import journal, verdicts
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.catalog import Catalog
from retrofit_watch.triage.format1 import adoption
from retrofit_watch.triage.index import Index, session_of
from retrofit_watch.triage.model import Change, Decided, Reading, TranscriptState
from retrofit_watch.triage.past import Past
from retrofit_watch.triage.store import decisions, sessions, skills
from retrofit_watch.triage.store.database import Damaged, Database

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Parser


class State:
    """For one thread at a time. The store is opened when it is first needed."""

    def __init__(self, named_dirs: list[str] | None, parse: Parser, patience: float) -> None:
        self._named_dirs, self._reader, self._patience = named_dirs, queue.Reader(parse), patience
        self._revisions: dict[str, int]
        self.decided: Decided
        self._db: Database | None = None
        self._unchecked: set[Entry] | None = None  # against the decisions; None for all
        self._index: Index | None = None
        self._past: Past | None = None
        self._stamps: dict[str, tuple[int, int]] | None = None
        self._store_stamps: object = None
        self.data_dirs: list[str] = []
        self.listing = queue.Listing()
        self.by_session: dict[str, list[Entry]] = {}
        self._live_retros: list[metrics.Retro] = []
        self.transcripts: dict[str, TranscriptState] = {}
        self.fault = ""  # why the store is not being kept in step, if it is not
        self._forget_store()

    @property
    def db(self) -> Database:
        if self._db is None:
            self._db = Database(paths.store_file(), self._patience)
        return self._db

    @property
    def index(self) -> Index:
        if self._index is None:
            self._index = Index(self.db, Catalog(self.db), partial(adoption.adopt, self.db))
        return self._index

    @property
    def catalog(self) -> Catalog:
        return self.index.catalog

    @property
    def past(self) -> Past:
        if self._past is None:
            self._past = Past(self.index)
        return self._past

    def close(self) -> None:
        if self._db:
            self._db.close()

    def has_news(self) -> bool:
        """Whether any file has been written since the last look. Any thread may ask."""
        stamps = self._queue_stamps(), _store_stamps()
        return stamps != (self._stamps, self._store_stamps) or bool(
            self._past and self._past.has_news()
        )

    def list_entries(self, force: bool = False) -> None:
        stamps = self._queue_stamps()
        if force or stamps != self._stamps:
            self.data_dirs = paths.data_dirs(self._named_dirs)
            before, self.listing = self.listing, self._reader.read(self.data_dirs)
            self._regroup(*self.listing.changes_since(before))
            try:
                self._live_retros = metrics.read(self.data_dirs)
            except OSError as error:
                self.listing.skipped.append(disk.explain(error))
            self._stamps, self.is_changed = stamps, True

    def catch_up(self) -> None:
        """Take in what any process has written, and settle what one has left half done."""
        self._store_stamps = _store_stamps()
        if self.db.is_damaged or self.db.was_replaced:
            self._start_afresh()
        self.list_entries()
        try:
            self._load()
        except Damaged:
            self._start_afresh()
            self._load()
        if self.past.has_news():
            self.past.forget()
            self.is_changed = True
        if decisions.announced(self.db) or self._following():
            try:
                self._settle()
            except (Problem, OSError) as error:
                self.fault = disk.explain(error)

    def take_in(self, change: Change) -> None:
        """One that this process has just stored, which spares it reading every decision again."""
        revision = self.db.revision("decisions")
        if change and revision == self._revisions["decisions"] + 1:
            self.decided, self._revisions["decisions"] = self.decided.after(change), revision
            self.is_changed = True

    def learn(self, reading: Reading) -> None:
        self.readings[reading.session] = reading
        if not reading.origin:
            self.catalog.folders.add(reading.cwd)
        self.is_changed = True

    def note(self, session: str, transcript: TranscriptState) -> None:
        if self.transcripts.get(session) != transcript:
            self.transcripts[session] = transcript
            self.is_changed = True

    def board(self) -> Board:
        self.is_changed = False
        return Board(
            listing=self.listing,
            by_session=self.by_session,
            data_dirs=self.data_dirs,
            live_retros=self._live_retros,
            readings=dict(self.readings),
            decided=self.decided,
            transcripts=dict(self.transcripts),
            watches=self._index.catalog.watches if self._index else {},
            past=self._past,
        )

    def _forget_store(self) -> None:
        self.readings: dict[str, Reading] = {}
        self.decided = Decided()
        self._unchecked = None
        self.is_changed = True
        self._index = self._past = None
        self._revisions = {"sessions": 0, "decisions": 0}

    def _regroup(self, new: set[Entry], gone: set[Entry]) -> None:
        """Only the sessions whose entries have changed: most of a long history never does."""
        self.by_session = self.by_session.copy()
        for session in map(session_of, gone):
            left = [each for each in self.by_session.pop(session, ()) if each not in gone]
            self.by_session.update({session: left} if left else {})
        for entry in new:
            own = [*self.by_session.get(session_of(entry), ()), entry]
            self.by_session[session_of(entry)] = sorted(own, key=_pending_first) if own[1:] else own
        if self._unchecked is not None:
            self._unchecked = (self._unchecked - gone) | new

    def _following(self) -> Change:
        entries = self.listing.entries if self._unchecked is None else self._unchecked
        change = (
            verdicts.following(self.decided, entries, set(self.listing.pending))
            if entries
            else Change()
        )
        if not change:
            self._unchecked = set()
        return change

    def _start_afresh(self) -> None:
        self.db.reopen()
        self._forget_store()
        self.transcripts.clear()  # so that they are read again

    def _load(self) -> None:
        db = self.db
        with db.reading():
            now = {subject: db.revision(subject) for subject in self._revisions}
            if now["sessions"] != self._revisions["sessions"]:
                for reading in sessions.changed_since(db, self._revisions["sessions"]):
                    known = self.readings.get(reading.session)
                    if known is None or known.revision < reading.revision:
                        self.learn(reading)
            if now["decisions"] != self._revisions["decisions"]:
                self.decided, self._unchecked = decisions.load(db), None
            if now != self._revisions:
                self.past.first_runs = skills.first_runs(db)
                self._revisions, self.is_changed = now, True
        self.is_changed |= self.catalog.catch_up()

    def _settle(self) -> None:
        with self.db.exclusively():
            journal.recover(self.db, self._patience)
            self.list_entries(force=True)
            self._load()
            if not self.listing.unreadable:  # or an entry that is done would look pending
                decisions.apply(self.db, self._following())
                self._load()
        self.fault = ""

    def _queue_stamps(self) -> dict[str, tuple[int, int]]:
        names = (queue.QUEUE, queue.DONE, metrics.NAME)
        folders = paths.data_dirs(self._named_dirs)
        files = [os.path.join(folder, name) for folder in folders for name in names]
        return {file: disk.stamp(file) for file in files}


def _pending_first(entry: Entry) -> tuple[bool, int, str]:
    return bool(entry.done_ts), entry.ts, entry.id


def _store_stamps() -> list[tuple[int, int]]:
    store = paths.store_file()
    return list(map(disk.stamp, (store, store + "-wal", paths.config_file())))
