"""An exclusive lock between processes, taken before the file that it guards is opened."""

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
    """Hold the lock, waiting at most `patience` seconds. The system frees it if we die."""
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


def patiently(write: Callable[[], object]) -> None:
    """Try again and again while a lock is held. This is for what would cost money to get again."""
    deadline = time.monotonic() + LONG_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(LockBusy):
            write()
            return
        time.sleep(0.05)  # so that our other threads get their turn
    write()


def _try_lock(descriptor: int) -> bool:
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
    """Closing the file frees a `flock`; Windows may take its time unless it is told."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
