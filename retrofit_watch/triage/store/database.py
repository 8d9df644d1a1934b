"""One of the store's two SQLite files: JSON documents by table and key, each with a checksum.

It is open only while it is read or written. Its journal is SQLite's default one, which unlike a
write-ahead log is safe on a network drive, and leaves no old text behind.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from retrofit_watch import UserError
from retrofit_watch.system import disk, paths

FORMAT = 4  # as `PRAGMA user_version` has it
OLDEST_WITH_THESE_TABLES = 3
PATIENCE_SECONDS = 5

Name = tuple[str, str]  # a table, and a key in it
Rows = dict[Name, bytes]

_SCHEMA = f"""
    CREATE TABLE documents (name BLOB PRIMARY KEY, body BLOB NOT NULL, checksum INTEGER NOT NULL);
    CREATE TABLE revision (number INTEGER NOT NULL);  -- how many writes it has had
    INSERT INTO revision VALUES (0);
    PRAGMA user_version = {FORMAT};
"""


class StoreFault(UserError):
    """The store cannot be read or written."""


class DamagedStore(StoreFault):
    """A file holds something that we did not write."""


@dataclass
class DatabaseContent:
    path: str
    format: int = 0
    revision: int = -1
    rows: Rows = field(default_factory=dict)  # of a damaged file, those that can still be read
    is_sound: bool = False


def read(path: str) -> DatabaseContent:
    content = DatabaseContent(path)
    try:
        with opened(path) as db:
            [(content.format,)] = db.execute("PRAGMA user_version")
            if not OLDEST_WITH_THESE_TABLES <= content.format <= FORMAT:
                return content
            is_whole = True
            for name, body, checksum in db.execute("SELECT * FROM documents ORDER BY rowid"):
                if type(name) is type(body) is bytes and checksum == zlib.crc32(name + body):
                    table, _, key = name.decode("utf-8", "surrogatepass").partition("/")
                    content.rows[table, key] = body
                else:
                    is_whole = False
            content.revision = _revision(db)
            is_cut = os.path.getsize(path) % 512  # SQLite would fill its last page with zeros
            content.is_sound = is_whole and not is_cut and passes_its_check(db)
    except DamagedStore:
        pass
    return content


def revision(path: str) -> int:
    try:
        with opened(path) as db:
            return _revision(db)
    except StoreFault:
        return -1


def write(path: str, changes: Mapping[Name, bytes | None], number: int) -> None:
    """All of them or none. None deletes a document."""
    with opened(path) as db, db:
        db.execute("PRAGMA secure_delete = ON")
        for (table, key), body in changes.items():
            name = f"{table}/{key}".encode("utf-8", "surrogatepass")
            db.execute("DELETE FROM documents WHERE name = ?", [name])
            if body is not None:
                row = name, body, zlib.crc32(name + body)
                db.execute("INSERT INTO documents VALUES (?, ?, ?)", row)
        db.execute("UPDATE revision SET number = ?", [number])


def rebuild(path: str, rows: Rows, number: int) -> None:
    """Put a new file in its place, in one step."""
    new = path + ".new"
    for leftover in (new, new + "-journal"):
        disk.remove(leftover)
    os.close(disk.open_descriptor(new, os.O_RDWR | os.O_CREAT))
    with opened(new) as db:
        db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
    write(new, rows, number)
    for suffix in ("-journal", "-wal", "-shm"):  # SQLite would play these into the new file
        disk.remove(path + suffix)
    os.replace(new, path)


def passes_its_check(db: sqlite3.Connection) -> bool:
    return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    name = paths.abbreviate(path)
    try:
        disk.open_regular(path).close()  # connecting would create it, or fail and not say why
        with closing(sqlite3.connect(path, PATIENCE_SECONDS)) as db:
            yield db
    except FileNotFoundError:
        raise DamagedStore(f"{name} is missing") from None
    except OSError as error:
        raise StoreFault(f"{name}: {error.strerror}") from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # Of the errors with a class of their own, these are about the content.
        is_about_it = str(error).startswith(("no such", "unsupported", "Could not decode"))
        if (
            isinstance(error, (sqlite3.OperationalError, sqlite3.IntegrityError))
            and not is_about_it
        ):
            raise StoreFault(f"{name}: {error}") from None
        raise DamagedStore(f"{name} is damaged") from None


def _revision(db: sqlite3.Connection) -> int:
    numbers = [each for (each,) in db.execute("SELECT * FROM revision") if type(each) is int]
    if len(numbers) != 1:
        raise DamagedStore("the revision is missing")
    return numbers[0]
