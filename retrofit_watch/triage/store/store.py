"""Keeps this process's copy of every stored document in step with the files.

The store holds all that cannot be worked out again. Since a transcript can expire at any time, that
includes what was read of each. What can always be worked out again is in `cache`.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.jsonl import Json
from retrofit_watch.system.lock import locked
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.store.database import Name, Rows, StoreFault
from retrofit_watch.triage.store.documents import Decision, FinishedEntry, StoreChange
from retrofit_watch.triage.store.mirrored_files import StoreFiles

T = TypeVar("T")


class Table(dict[str, T]):
    """The stored documents of one type, by key.

    Read it as a dict. Change it only with `put` and `remove`, inside `Store.writing`.
    """

    def __init__(self, decode: Callable[[Any], T]) -> None:
        self.decode = decode
        self.checksums: dict[str, int] = {}  # each document's checksum as it is in the files
        self.unsaved: set[str] = set()  # the keys that were put or removed since the last save

    def put(self, key: str, value: T) -> None:
        """Set a document, and mark it to be saved."""
        self[key] = value
        self.unsaved.add(key)

    def remove(self, key: str) -> None:
        """Remove a document if it is there, and mark the removal to be saved."""
        self.pop(key, None)
        self.unsaved.add(key)


class Store:
    """The tables of stored documents. Only one thread may use a store at a time."""

    def __init__(self, data_dirs: list[str] | None, patience: float) -> None:
        self.sessions = Table(decode_session)
        self.versions = _make_table(Version)
        # Which skill each loaded folder was, for when the folder is gone.
        self.sources = _make_table(Skill)
        self.clones = _make_table(bool)  # the checkouts that the user has named
        self.decisions = _make_table(Decision)
        self.finished = _make_table(FinishedEntry)  # the finished entries, by entry id
        self.intents = _make_table(StoreChange)  # changes in progress; see `decisions.journal`
        self._tables = {
            name: value for name, value in vars(self).items() if isinstance(value, Table)
        }

        self.copies = StoreFiles(data_dirs)
        self.unreadable = ""  # why the tables are empty, if the files cannot be read
        self.unwritable = ""  # why some sessions are in memory only
        self.loads = 0  # how often the tables were loaded from the files
        self.changes = 0  # how often the tables were loaded, or were changed by this process
        self._patience = patience
        self._is_locked = False

    @property
    def fault(self) -> str:
        """Why the store cannot be read or written, or "" if it can."""
        return self.unreadable or self.copies.fault or self.unwritable

    def catch_up(self) -> None:
        """Reload the tables if the files have changed since this process last saw them."""
        if self.copies.is_behind:
            with self.exclusive_lock():
                try:
                    self._load_rows(self.copies.read())
                    self.unreadable = ""
                except StoreFault as fault:
                    self.unreadable = str(fault)

    @contextmanager
    def exclusive_lock(self) -> Iterator[None]:
        """Keep every other process out, across several writes and the queue's files."""
        with ExitStack() as stack:
            if not self._is_locked:
                with suppress(OSError):  # If locking fails, nothing can be written either.
                    disk.make_private_dir(paths.store_dir())
                    stack.enter_context(locked(self.copies.paths[0] + ".lock", self._patience))
                self._is_locked = True
                stack.callback(setattr, self, "_is_locked", False)
            yield

    @contextmanager
    def writing(self, is_optional: bool = False) -> Iterator[None]:
        """Lock and refresh the store, and then save all the changes that the block makes, or none.

        If that fails, raise `StoreFault`; with `is_optional`, keep them in memory instead.
        """
        with self.exclusive_lock():
            self.catch_up()
            if self.unreadable and not is_optional:
                raise StoreFault(self.unreadable)
            try:
                yield
                self._save(is_optional)
            except BaseException:
                self.copies.forget()
                self.catch_up()
                raise

    def _save(self, is_optional: bool) -> None:
        """Write the unsaved documents to the files. A failure is raised unless `is_optional`."""
        changes: dict[Name, bytes | None] = {}
        for name, table in self._tables.items():
            for key in sorted(table.unsaved):
                changes[name, key] = jsonl.dump(codec.encode(table[key])) if key in table else None
        if not changes:
            return
        self.changes += 1
        if self.unreadable:
            return
        try:
            self.copies.write(changes)
        except StoreFault as fault:
            self.unwritable = str(fault)
            if is_optional:
                return
            raise
        self.unwritable = ""
        for (name, key), body in changes.items():
            self._tables[name].unsaved.discard(key)
            self._tables[name].checksums[key] = zlib.crc32(body or b"")

    def _load_rows(self, rows: Rows) -> None:
        """Make the tables match the rows that were read from the files, dropping unsaved changes.

        Only the documents that differ are decoded. One that cannot be decoded stays in the files.
        """
        for name, table in self._tables.items():
            deleted = {key for key in table if (name, key) not in rows}
            for key in table.unsaved | deleted:
                table.pop(key, None)
                table.checksums.pop(key, None)
            table.unsaved.clear()
        for (name, key), body in rows.items():
            if name not in self._tables:
                continue
            table = self._tables[name]
            checksum = zlib.crc32(body)
            if table.checksums.get(key) != checksum:
                table.checksums[key] = checksum
                table.pop(key, None)
                with suppress(*codec.MALFORMED):
                    table[key] = table.decode(json.loads(body))
        self.loads += 1
        self.changes += 1


def decode_session(document: Json) -> Session:
    """Decode a session. A card that only another release knows is kept aside, as it came."""
    cards = []
    unknown_cards = []
    for card in (*document["cards"], *map(json.loads, document.get("unknown_cards", ()))):
        try:
            cards.append(codec.decode(Card, card))
        except codec.UnknownValue:
            unknown_cards.append(json.dumps(card))
    session = codec.decode(Session, {**document, "cards": [], "unknown_cards": unknown_cards})
    return replace(session, cards=tuple(cards))


def _make_table(kind: type[T]) -> Table[T]:
    """Make an empty table whose documents are decoded as this type."""
    return Table(lambda document: codec.decode(kind, document))
