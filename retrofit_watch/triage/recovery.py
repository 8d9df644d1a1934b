"""Finishes what a killed process left half done, and makes the store follow the queue's files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from retrofit_watch import UserError
from retrofit_watch.system import disk
from retrofit_watch.triage.decisions import journal, verdicts
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.index.entries import QueueEntries
from retrofit_watch.triage.store.documents import Decision, EditState, StoreChange
from retrofit_watch.triage.store.store import Store


class Recovery:
    def __init__(self, store: Store, entries: QueueEntries, patience: float) -> None:
        self.fault = ""  # why the store is not following the queue, if it is not
        self._store, self._entries, self._patience = store, entries, patience
        self._store_loads = 0
        self._is_writing_files = False

    def run_if_needed(self) -> None:
        """Finish interrupted decisions and edits, and record entries that others have finished."""
        store = self._store
        if store.unreadable:
            return
        if store.intents or self._interrupted_edits() or self._change_to_follow_queue():
            try:
                self._run()
            except (UserError, OSError) as error:
                self.fault = disk.explain(error)

    @contextmanager
    def writing_files(self) -> Iterator[None]:
        """Mark this process as applying an edit, so that the edit is not taken for interrupted."""
        self._is_writing_files = True
        try:
            yield
        finally:
            self._is_writing_files = False

    def _run(self) -> None:
        with self._store.exclusive_lock():
            journal.recover(self._store, self._patience)
            for decision in self._interrupted_edits():
                journal.apply(self._store, writer.recover(decision))
            self._entries.catch_up(force=True)
            if not self._entries.listing.unreadable:  # or an entry that is done would look pending
                journal.apply(self._store, self._change_to_follow_queue())
        self.fault = ""

    def _interrupted_edits(self) -> list[Decision]:
        if self._is_writing_files:
            return []
        return [
            decision
            for decision in self._store.decisions.values()
            if decision.edit and decision.edit.fate is EditState.BEING_WRITTEN
        ]

    def _change_to_follow_queue(self) -> StoreChange:
        """Return what the store must change to agree with the queue on which entries are done."""
        entries, listing = self._entries, self._entries.listing
        if self._store_loads != self._store.loads:
            self._store_loads = self._store.loads
            entries.unchecked = set(listing.entries)
        change = verdicts.plan_sync_with_queue(self._store, entries.unchecked, set(listing.pending))
        if not change:
            entries.unchecked = set()
        return change
