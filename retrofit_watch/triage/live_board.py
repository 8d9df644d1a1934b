"""Keeps a board in step with the queue, the store, the config and the skills' files."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from retrofit_watch import Problem, queue
from retrofit_watch.skills.history import signs_of_change
from retrofit_watch.system import disk, paths
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.transcript import files
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import journal, verdicts
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.index import keeping, kit_files
from retrofit_watch.triage.index.entries import Entries
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.index.updating import Index
from retrofit_watch.triage.patterns.by_skill import PatternsBySkill
from retrofit_watch.triage.store.documents import Change, Decision, Fate
from retrofit_watch.triage.store.store import Store


class LiveBoard:
    """Hold `lock` to use its parts. Until the first `catch_up`, it knows the entries alone."""

    def __init__(
        self, named_dirs: list[str] | None, reader: queue.Reader, parse: Parser, patience: float
    ) -> None:
        self.lock = threading.RLock()
        self.store = Store(named_dirs, patience)
        self.entries = Entries(named_dirs, reader)
        self.skills = KnownSkills(self.store)
        self.index = Index(self.store, self.entries, self.skills, parse, self.lock)
        self.patterns = PatternsBySkill(
            self.store.versions, self.skills.locate, self.skills.locate_kit
        )
        self.fault = ""  # why the store is not following the queue, if it is not
        self._patience = patience
        self._loads, self._is_writing = 0, False
        self.entries.catch_up()
        self._built = self._inputs(), self._build()

    @property
    def has_news(self) -> bool:
        """By the files' times alone, so any thread may ask."""
        parts = self.entries, self.store.copies, self.skills, self.patterns
        return any(each.has_news for each in parts)

    def stamps(self) -> dict[str, tuple[int, int]]:
        """The files behind the board besides the queue and the transcripts, as they were read."""
        found = {**self.store.copies.stamps, **self.skills.owners.stamps}
        for history in self.patterns.histories.values():
            found.update(history.stamps)
        # A skill's source can turn up in a repo, and a transcript can lie anywhere.
        places = [path for repo in self.skills.repos for path in signs_of_change(repo)]
        for session in self.store.sessions.values():
            if session.watches and not session.transcript.startswith(paths.projects_dir()):
                places += [session.transcript, *files.subagents_of(session.transcript)]
        return {**{path: disk.stamp(path) for path in places}, **found}

    def board(self) -> Board:
        if self._inputs() != self._built[0] or self.patterns.has_news:
            self.patterns.drop_stale()
            self._built = self._inputs(), self._build()
        return self._built[1]

    def catch_up(self) -> None:
        """Take in what any process has written, and settle what one has left half done."""
        store = self.store
        store.catch_up()
        self.entries.catch_up()
        is_new = self._loads != store.loads
        if is_new and any(map(keeping.is_outdated, store.sessions.values())):
            with store.writing(is_optional=True):
                keeping.redo_all(store)
        if not store.unreadable and (store.intents or self._cut_short() or self._following()):
            try:
                self._settle()
            except (Problem, OSError) as error:
                self.fault = disk.explain(error)
        self.skills.catch_up()
        if is_new and not store.unreadable:
            kit_files.adopt(store, self.skills)

    @contextmanager
    def writing_files(self) -> Iterator[None]:
        """While this process applies an edit, that edit was not cut short."""
        self._is_writing = True
        try:
            yield
        finally:
            self._is_writing = False

    def _cut_short(self) -> list[Decision]:
        decisions = () if self._is_writing else self.store.decisions.values()
        return [e for e in decisions if e.edit and e.edit.fate is Fate.BEING_WRITTEN]

    def _following(self) -> Change:
        entries, listing = self.entries, self.entries.listing
        if self._loads != self.store.loads:
            self._loads, entries.unchecked = self.store.loads, set(listing.entries)
        change = verdicts.following(self.store, entries.unchecked, set(listing.pending))
        if not change:
            entries.unchecked = set()
        return change

    def _settle(self) -> None:
        with self.store.exclusively():
            journal.recover(self.store, self._patience)
            for each in self._cut_short():
                journal.apply(self.store, writer.recover(each))
            self.entries.catch_up(force=True)
            if not self.entries.listing.unreadable:  # or an entry that is done would look pending
                journal.apply(self.store, self._following())
        self.fault = ""

    def _inputs(self) -> object:
        return self.entries.listing, self.store.changes, self.index.changes, self.skills.watches

    def _build(self) -> Board:
        entries = self.entries
        return Board(
            listing=entries.listing,
            by_session=entries.by_session,
            data_dirs=entries.data_dirs,
            live_retros=entries.live_retros,
            sessions=self.index.sessions(),
            transcripts=dict(self.index.transcripts),
            decisions=dict(self.store.decisions),
            finishings=dict(self.store.finished),
            watches=self.skills.watches,
            by_skill=self.patterns,
        )
