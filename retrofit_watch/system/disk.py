"""Opening, replacing and appending to files: never blocking, never torn, always private."""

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
    """Open a regular file. Anything else, or a name that no file can have, is an `OSError`."""
    try:
        descriptor = os.open(path, flags | _FLAGS, 0o600)
    except ValueError:
        raise OSError(errno.EINVAL, "not a valid path", path) from None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", path)
    return descriptor


def open_regular(path: str) -> BinaryIO:
    return open(open_descriptor(path, os.O_RDONLY), "rb", buffering=1 << 16)


def read_bytes(path: str, limit: int | None = None) -> bytes:
    with open_regular(path) as file:
        if limit is not None and os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"larger than the limit of {limit >> 20} MiB", path)
        return file.read()


def make_private_dir(path: str) -> None:
    if not os.path.isdir(path):
        parent = os.path.dirname(os.path.abspath(path))
        if not os.path.exists(parent) and parent != os.path.abspath(path):
            make_private_dir(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def replace(path: str, content: bytes, *, durable: bool = True, mode: int | None = None) -> None:
    """Swap in new content, so that a reader or a crash finds the old file or the new one."""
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
    """`replace` for a file of the user's: a link stays a link, and the permissions stay too."""
    real = os.path.realpath(path)
    mode = stat.S_IMODE(os.stat(real).st_mode) if os.path.exists(real) else None
    if mode is not None and not mode & stat.S_IWUSR:
        raise OSError(errno.EACCES, "the file is read-only", path)
    replace(real, content, mode=mode)


def _rename(source: str, target: str) -> None:
    """Windows refuses while a reader has the target open, which is never for long."""
    for _ in range(20):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.01)
    return os.replace(source, target)


def append_lines(path: str, lines: list[bytes]) -> None:
    """Add lines, on a line of their own even if an earlier writer died halfway through one."""
    with open(open_descriptor(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), "r+b") as file:
        torn = False
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            torn = file.read(1) != b"\n"
        file.write((b"\n" if torn else b"") + b"".join(line + b"\n" for line in lines))
        file.flush()
        os.fsync(file.fileno())


def remove(path: str) -> None:
    """Delete a file that is no longer needed, if it can be deleted."""
    try:
        os.unlink(path)
    except OSError:
        pass


def modified(path: str) -> float:
    """When a file was last written; 0 if it is not there."""
    return stamp(path)[1] / 1e9


def stamp(path: str) -> tuple[int, int]:
    """Size and modification time in nanoseconds: what changes when the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0, 0
    return status.st_size, status.st_mtime_ns


def explain(error: Exception) -> str:
    """An error as a person would say it: `path: cause`, with no errno."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
