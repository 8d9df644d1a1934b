"""Opens, replaces and appends to files without blocking or tearing, and keeps them private."""

from __future__ import annotations

import errno
import os
import stat
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

# O_NONBLOCK keeps a FIFO from blocking the open itself. Each flag exists on some systems only.
_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


def open_descriptor(path: str, flags: int) -> int:
    """Open a regular file's descriptor. Raise `OSError` for anything else or an invalid path."""
    try:
        descriptor = os.open(path, flags | _FLAGS, 0o600)
    except ValueError:
        raise OSError(errno.EINVAL, "not a valid path", path) from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", path)
    return descriptor


def open_regular(path: str) -> BinaryIO:
    """Open a regular file for reading bytes. Raise `OSError` for anything else."""
    return open(open_descriptor(path, os.O_RDONLY), "rb", buffering=1 << 16)


def read_bytes(path: str, limit: int | None = None) -> bytes:
    """Return a regular file's content. Raise `OSError` if it has more than `limit` bytes."""
    with open_regular(path) as file:
        if limit is not None and os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"larger than the limit of {limit >> 20} MiB", path)
        return file.read()


def make_private_dir(path: str) -> None:
    """Create a folder and any missing parents, so that only the user can open them."""
    if not os.path.isdir(path):
        parent = os.path.dirname(os.path.abspath(path))
        if not os.path.exists(parent) and parent != os.path.abspath(path):
            make_private_dir(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def replace(path: str, content: bytes, *, durable: bool = True, mode: int | None = None) -> None:
    """Replace a file atomically, so that a reader or a crash finds the old or the new content.

    `durable` syncs the content to disk first. Without `mode`, only the user can read the file.
    """
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(open_descriptor(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(temporary, mode)
        _rename(temporary, path)
    except OSError:
        remove(temporary)
        raise


def rewrite(path: str, content: bytes) -> None:
    """Replace a user's file atomically, keeping its permissions and following a symbolic link."""
    real = os.path.realpath(path)
    mode = stat.S_IMODE(os.stat(real).st_mode) if os.path.exists(real) else None
    if mode is not None and not mode & stat.S_IWUSR:
        raise OSError(errno.EACCES, "the file is read-only", path)
    replace(real, content, mode=mode)


def _rename(source: str, target: str) -> None:
    """Rename `source` over `target`, retrying briefly if permission is denied.

    Windows refuses while a reader has the target open, which is never for long.
    """
    for _ in range(20):
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(0.01)
    os.replace(source, target)


def append_lines(path: str, lines: list[bytes]) -> None:
    """Append lines to a file, starting a new line if an earlier writer died halfway through one."""
    with open(open_descriptor(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), "r+b") as file:
        is_torn = False
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            is_torn = file.read(1) != b"\n"
        file.write((b"\n" if is_torn else b"") + b"".join(line + b"\n" for line in lines))
        file.flush()
        os.fsync(file.fileno())


def remove(path: str) -> None:
    """Delete a file that is no longer needed, if it can be deleted."""
    try:
        os.unlink(path)
    except OSError:
        pass


def modified_time(path: str) -> float:
    """Return the Unix time at which a file was last written, or 0 if it is not there."""
    return stamp(path)[1] / 1e9


def stamp(path: str) -> tuple[int, int]:
    """Return a file's size and modification time in nanoseconds, or zeros if it is not there.

    The pair changes when the file does.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0, 0
    return status.st_size, status.st_mtime_ns


def explain(error: Exception) -> str:
    """Describe an error for the user, as `path: cause` with no errno where it names a file."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
