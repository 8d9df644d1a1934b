"""Keeps `errors.log`, which has one masked line per failure and drops the oldest as it fills."""

from __future__ import annotations

import os
import time
import traceback

from retrofit_watch import UserError
from retrofit_watch.system import disk, jsonl
from retrofit_watch.text.masking import safe_line

NAME = "errors.log"
MAX_BYTES = 64 << 10


def describe(error: BaseException) -> str:
    """Describe an error in one masked line that gives its cause and, for a bug, its place.

    Local variables are never included, because they can hold secrets.
    """
    if isinstance(error, (UserError, OSError)):
        return safe_line(disk.explain(error), 1000)
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    trail = " > ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__}: {safe_line(str(error))} ({trail})"


def write(data_dir: str, verb: str, error: BaseException) -> None:
    """Append an error to the log, dropping the older half if it is full. Ignore a failed write."""
    path = os.path.join(data_dir, NAME)
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {verb}: {describe(error)}".encode()
    try:
        disk.make_private_dir(data_dir)
        if disk.stamp(path)[0] + len(line) >= MAX_BYTES:
            with disk.open_regular(path) as file:
                file.seek(-MAX_BYTES // 2, os.SEEK_END)
                recent = file.read().partition(b"\n")[2]
            disk.replace(path, recent)
        disk.append_lines(path, [line])
    except OSError:
        pass  # There is nowhere left to report this failure.


def latest(data_dir: str, count: int) -> list[str]:
    """Return the last `count` lines of the log, with secrets masked."""
    lines = jsonl.read_lines(os.path.join(data_dir, NAME))[-count:]
    return [safe_line(line.decode("utf-8", "replace"), 400) for line in lines]
