"""The store: this process's copy of every document, kept in step with the files.

It holds all that cannot be worked out again, and since a transcript can expire at any time, that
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
from retrofit_watch.triage.store.two_copies import StoreFiles

T = TypeVar("T")


class Table(dict[str, T]):
    """Read it as a dict. Change it with `put` and `remove`, inside `Store.writing`."""

    def __init__(self, decode: Callable[[Any], T]) -> None:
        self.decode = decode
        self.checksums: dict[str, int] = {}  # of each document as it is in the files
        self.unsaved: set[str] = set()

    def put(self, key: str, value: T) -> None:
        self[key] = value
        self.unsaved.add(key)

    def remove(self, key: str) -> None:
        self.pop(key, None)
        self.unsaved.add(key)


class Store:
    """For one thread at a time."""

    def __init__(self, data_dirs: list[str] | None, patience: float) -> None:
        self.sessions = Table(decode_session)
        self.versions = _table(Version)
        self.sources = _table(Skill)  # which skill a loaded folder was, for when the folder is gone
        self.clones = _table(bool)  # the checkouts that the user has named
        self.decisions = _table(Decision)
        self.finished = _table(FinishedEntry)  # by entry
        self.intents = _table(StoreChange)  # see `decisions.journal`
        self._tables = {name: each for name, each in vars(self).items() if isinstance(each, Table)}

        self.copies = StoreFiles(data_dirs)
        self.unreadable = ""  # why the tables are empty, if the files cannot be read
        self.unwritable = ""  # why some sessions are in memory only
        self.loads = self.changes = 0  # how often others, and anyone, changed the tables
        self._patience = patience
        self._is_locked = False

    @property
    def fault(self) -> str:
        return self.unreadable or self.copies.fault or self.unwritable

    def catch_up(self) -> None:
        if self.copies.is_behind:
            with self.exclusively():
                try:
                    self._take_in(self.copies.read())
                    self.unreadable = ""
                except StoreFault as fault:
                    self.unreadable = str(fault)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Keep every other process out, across several writes and the queue's files."""
        with ExitStack() as stack:
            if not self._is_locked:
                with suppress(OSError):  # then nothing can be written here either
                    disk.make_private_dir(paths.store_dir())
                    stack.enter_context(locked(self.copies.paths[0] + ".lock", self._patience))
                self._is_locked = True
                stack.callback(setattr, self, "_is_locked", False)
            yield

    @contextmanager
    def writing(self, is_optional: bool = False) -> Iterator[None]:
        """All the block's changes are saved, or none. Optional ones then stay in memory."""
        with self.exclusively():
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
        changes: dict[Name, bytes | None] = {}
        for name, table in self._tables.items():
            for key in sorted(table.unsaved):
                changes[name, key] = jsonl.dump(codec.encode(table[key])) if key in table else None
        self.changes += bool(changes)
        if not changes or self.unreadable:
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

    def _take_in(self, rows: Rows) -> None:
        """Only the documents that differ are decoded. One that cannot be stays in the files."""
        for name, table in self._tables.items():
            for key in table.unsaved.union(key for key in table if (name, key) not in rows):
                table.pop(key, None)
                table.checksums.pop(key, None)
            table.unsaved.clear()
        for (name, key), body in rows.items():
            found, checksum = self._tables.get(name), zlib.crc32(body)
            if found is not None and found.checksums.get(key) != checksum:
                found.checksums[key] = checksum
                found.pop(key, None)
                with suppress(*codec.MALFORMED):
                    found[key] = found.decode(json.loads(body))
        self.loads += 1
        self.changes += 1


def decode_session(document: Json) -> Session:
    """A card that only another release knows is passed over, and kept as it came."""
    cards, unknown = [], []
    for each in (*document["cards"], *map(json.loads, document.get("unknown_cards", ()))):
        try:
            cards.append(codec.decode(Card, each))
        except codec.UnknownValue:
            unknown.append(json.dumps(each))
    session = codec.decode(Session, {**document, "cards": [], "unknown_cards": unknown})
    return replace(session, cards=tuple(cards))


def _table(kind: type[T]) -> Table[T]:
    return Table(lambda document: codec.decode(kind, document))
