"""Reads and writes one of the store's two SQLite files: JSON documents, each with a checksum.

A file is open only while it is read or written. Its journal is SQLite's default one, which unlike
a write-ahead log is safe on a network drive, and leaves no old text behind.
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

FORMAT = 4  # the store's format, which is kept in `PRAGMA user_version`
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
    """What was read from one SQLite file, and whether the file was sound."""

    path: str
    format: int = 0
    revision: int = -1
    rows: Rows = field(default_factory=dict)  # the documents that can still be read
    is_sound: bool = False


def read(path: str) -> DatabaseContent:
    """Read a file's documents, or as many of them as its damage has left."""
    content = DatabaseContent(path)
    try:
        with opened(path) as db:
            [(content.format,)] = db.execute("PRAGMA user_version")
            if not OLDEST_WITH_THESE_TABLES <= content.format <= FORMAT:
                return content
            has_bad_row = False
            for name, body, checksum in db.execute("SELECT * FROM documents ORDER BY rowid"):
                if type(name) is type(body) is bytes and checksum == zlib.crc32(name + body):
                    table, _, key = name.decode("utf-8", "surrogatepass").partition("/")
                    content.rows[table, key] = body
                else:
                    has_bad_row = True
            content.revision = _read_revision(db)
            # SQLite would not notice a cut in the last page, which it fills with zeros.
            is_cut = os.path.getsize(path) % 512 != 0
            content.is_sound = not has_bad_row and not is_cut and passes_its_check(db)
    except DamagedStore:
        pass
    return content


def revision(path: str) -> int:
    """Return how many writes a file has had, or -1 if it cannot be read."""
    try:
        with opened(path) as db:
            return _read_revision(db)
    except StoreFault:
        return -1


def write(path: str, changes: Mapping[Name, bytes | None], number: int) -> None:
    """Make all the changes or none, and set the revision `number`. None deletes a document."""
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
    """Replace the file, in one step, by a new one with these rows and this revision `number`."""
    new_path = path + ".new"
    for leftover in (new_path, new_path + "-journal"):
        disk.remove(leftover)
    os.close(disk.open_descriptor(new_path, os.O_RDWR | os.O_CREAT))
    with opened(new_path) as db:
        db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
    write(new_path, rows, number)
    for suffix in ("-journal", "-wal", "-shm"):  # SQLite would play these into the new file.
        disk.remove(path + suffix)
    os.replace(new_path, path)


def passes_its_check(db: sqlite3.Connection) -> bool:
    """Tell whether the database passes SQLite's own quick check of its integrity."""
    return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """Connect to an existing file, and raise any error as a `StoreFault` or a `DamagedStore`."""
    name = paths.abbreviate(path)
    try:
        # Connecting would create a missing file, or fail and not say why.
        disk.open_regular(path).close()
        with closing(sqlite3.connect(path, PATIENCE_SECONDS)) as db:
            yield db
    except FileNotFoundError:
        raise DamagedStore(f"{name} is missing") from None
    except OSError as error:
        raise StoreFault(f"{name}: {error.strerror}") from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # An error of these two classes means damage only if its message is about the content.
        is_operational = isinstance(error, (sqlite3.OperationalError, sqlite3.IntegrityError))
        is_about_content = str(error).startswith(("no such", "unsupported", "Could not decode"))
        if is_operational and not is_about_content:
            raise StoreFault(f"{name}: {error}") from None
        raise DamagedStore(f"{name} is damaged") from None


def _read_revision(db: sqlite3.Connection) -> int:
    """Return the revision number of an open database, or else raise `DamagedStore`."""
    numbers = [value for (value,) in db.execute("SELECT * FROM revision") if type(value) is int]
    if len(numbers) != 1:
        raise DamagedStore("the revision is missing")
    return numbers[0]
