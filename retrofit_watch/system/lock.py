"""Provides an exclusive lock between processes, to take before opening the file that it guards."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from retrofit_watch import UserError
from retrofit_watch.system import disk

LONG_PATIENCE_SECONDS = 120


class LockBusy(UserError):
    """Another process has the lock."""


@contextmanager
def locked(path: str, patience: float) -> Iterator[None]:
    """Hold the lock file at `path`, or raise `LockBusy` after waiting `patience` seconds.

    The system frees the lock if this process dies.
    """
    descriptor = disk.open_descriptor(path, os.O_RDWR | os.O_CREAT)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise LockBusy(f"{path}: another process held the lock for over {patience:g} s")
            time.sleep(0.002)
        try:
            yield
        finally:
            _unlock(descriptor)
    finally:
        os.close(descriptor)


def retry_while_locked(write: Callable[[], object]) -> None:
    """Call `write`, retrying for up to `LONG_PATIENCE_SECONDS` while it raises `LockBusy`.

    Use this to save something that would cost money to get again.
    """
    deadline = time.monotonic() + LONG_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(LockBusy):
            write()
            return
        time.sleep(0.05)  # This gives our other threads their turn.
    write()


def _try_lock(descriptor: int) -> bool:
    """Try to lock an open file without waiting, and tell whether that succeeded."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _unlock(descriptor: int) -> None:
    """Release the lock on Windows, which may be slow to do so unless it is told.

    Elsewhere, closing the file frees the lock.
    """
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
