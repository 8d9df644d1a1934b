"""The store's file: private, shared between processes, and never destroyed when it is damaged."""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from retrofit_watch import Problem
from retrofit_watch.system import disk, paths
from retrofit_watch.system.lock import locked
from retrofit_watch.triage.store.schema import STEPS

Row = Sequence[Any]

DAMAGED = ".damaged-"

_SURROGATE = re.compile("[\ud800-\udfff]")


class StoreFault(Problem):
    """The store cannot be read or written."""


class Damaged(StoreFault):
    """It holds something that we did not write."""


class Database:
    """One connection, for one thread at a time.

    A file that cannot be used is stood in for by a store in memory, so that evidence can still be
    read. `fault` then says why, and nothing may be decided that only the store would remember.
    """

    def __init__(self, path: str, patience: float) -> None:
        self.path = path
        self.fault = ""
        self.set_aside = ""  # where this process moved a damaged file
        self.is_damaged = False
        self._patience = patience
        self._is_locked = False
        self._identity = 0
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        self.reopen()

    @property
    def was_replaced(self) -> bool:
        """Whether the file was deleted or set aside while we had it open."""
        return not self.fault and _identity(self.path) != self._identity

    def reopen(self) -> None:
        self.fault = ""
        try:
            with suppress(Damaged):
                if not self.is_damaged:
                    self._open()
            if self.is_damaged:
                self._move_aside()
                self._open()
        except (Problem, OSError) as error:
            self.fault = paths.abbreviate(disk.explain(error))
            self._connect(":memory:")
            self._upgrade()

    def close(self) -> None:
        self._connection.close()

    def require_file(self) -> None:
        if self.fault:
            raise StoreFault(self.fault)

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Keep every other process from deciding, across transactions and the queue's files."""
        if self._is_locked or self.fault:
            yield
            return
        with locked(self.path + ".lock", self._patience):
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view, in which a row that does not decode means damage."""
        with self._transaction("BEGIN"):
            try:
                yield
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise self._damaged(error) from None

    @contextmanager
    def writing(self, durable: bool = False) -> Iterator[None]:
        """What can be read again from a transcript need not wait for the disk."""
        if not self._connection.in_transaction:
            self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        with self._transaction("BEGIN IMMEDIATE"):
            self._refuse_if_newer()
            yield

    def run(self, statement: str, *values: object) -> list[Row]:
        with self._explaining():
            rows = self._connection.execute(statement, _storable(values)).fetchall()
        return [_as_given(row) if bytes in map(type, row) else row for row in rows]

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        """Each row replaces one with its key."""
        if listed := list(map(_storable, rows)):
            statement = f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(listed[0]))})"
            with self._explaining():
                self._connection.executemany(statement, listed)

    def revision(self, subject: str) -> int:
        return int(self.run("SELECT revision FROM revisions WHERE subject = ?", subject)[0][0])

    def advance(self, subject: str) -> int:
        self.run("UPDATE revisions SET revision = revision + 1 WHERE subject = ?", subject)
        return self.revision(subject)

    def forget_overwritten_text(self) -> None:
        """Empty the write-ahead log, which still has what was deleted or masked anew."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> None:
        disk.make_private_dir(os.path.dirname(self.path))
        if not os.path.isfile(self.path):  # closing a descriptor would drop SQLite's own locks
            os.close(disk.open_descriptor(self.path, os.O_RDWR | os.O_CREAT))
        self._identity = _identity(self.path)
        self._connect(self.path)
        if self._refuse_if_newer() < len(STEPS):
            with self.exclusively():
                self.run("PRAGMA journal_mode = WAL")
                self._upgrade()

    def _connect(self, path: str) -> None:
        self._connection.close()
        with self._explaining():
            self._connection = sqlite3.connect(
                path, self._patience, isolation_level=None, check_same_thread=False
            )
        self.run("PRAGMA foreign_keys = ON")
        self.run("PRAGMA secure_delete = ON")

    def _upgrade(self) -> None:
        version = self._refuse_if_newer()
        for number, step in enumerate(STEPS[version:], version + 1):
            with self._explaining():
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {step}; PRAGMA user_version = {number}; COMMIT;"
                )

    def _refuse_if_newer(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > len(STEPS):
            raise StoreFault(
                f"{paths.abbreviate(self.path)} was written by a newer retrofit-watch; "
                "upgrade to use it"
            )
        return version

    def _move_aside(self) -> None:
        with self.exclusively():
            if not self.was_replaced:  # or another process has done it already
                name = f"{self.path}{DAMAGED}{time.strftime('%Y%m%d')}-{os.urandom(3).hex()}"
                with suppress(FileNotFoundError):  # first, as closing may delete it
                    shutil.copy(self.path + "-wal", name + "-wal")
                self._connection.close()
                os.rename(self.path, name)
                for suffix in ("-wal", "-shm"):
                    disk.remove(self.path + suffix)
                self.set_aside = name
            self.is_damaged = False

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.run(begin)
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # SQLite's "corrupt" and "not a database" have no subclass of their own.
            if type(error) is sqlite3.DatabaseError or str(error).startswith("no such "):
                raise self._damaged(error) from None
            raise StoreFault(f"{paths.abbreviate(self.path)}: {error}") from None

    def _damaged(self, error: Exception) -> Damaged:
        self.is_damaged = True
        return Damaged(f"{paths.abbreviate(self.path)} is damaged ({type(error).__name__})")


def damaged_copies(path: str) -> list[str]:
    copies = paths.children(os.path.dirname(path))
    return [copy for copy in copies if copy.startswith(path + DAMAGED) and copy[-4:] != "-wal"]


def _identity(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return -1


def _storable(values: Row) -> Row:
    """An id or a path can hold half a surrogate pair, which SQLite's text cannot."""
    return [
        value.encode("utf-8", "surrogatepass")
        if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value)
        else value
        for value in values
    ]


def _as_given(row: Row) -> Row:
    return [each.decode("utf-8", "surrogatepass") if type(each) is bytes else each for each in row]
