"""Reads many sessions, on all the machine's cores when there is enough to repay their start."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import redirect_stderr
from typing import Any, TypeVar, Union

from retrofit_watch.runs.session import Session
from retrofit_watch.system import errorlog
from retrofit_watch.system.pausing import Pause, never_pause

PARALLEL_BYTES = 8 << 20
BATCH_BYTES = 1 << 20
MAX_PROCESSES = 8

T = TypeVar("T")
Reader = Callable[[Session, Pause], T]  # another process may get it pickled
Result = tuple[Session, Union[T, str]]  # with its reading, or why there is none

_reader: Reader[Any]  # in a worker


def read(
    reader: Reader[T], sessions: Sequence[Session], pause: Pause
) -> Generator[list[Result[T]], None, None]:
    """A batch at a time, about in the order given. Closing the iterator stops the work."""
    batches = _batches(sessions)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    processes = min(cores, len(batches), MAX_PROCESSES)
    done = set()
    if processes > 1 and sum(each.size for each in sessions) >= PARALLEL_BYTES:
        for results in _in_parallel(reader, batches, processes, pause):
            done.add(results[0][0].transcript)
            yield results
    for batch in batches:
        if batch[0].transcript not in done:
            yield [_read(reader, each, pause) for each in batch]


def _read(reader: Reader[T], session: Session, pause: Pause) -> Result[T]:
    try:
        return session, reader(session, pause)
    except Exception as error:  # even a bug costs one session only
        return session, errorlog.describe(error)


def _batches(sessions: Sequence[Session]) -> list[list[Session]]:
    batches: list[list[Session]] = []
    room = 0
    for session in sessions:
        if room <= 0:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(session)
        room -= session.size
    return batches


def _in_parallel(
    reader: Reader[T], batches: list[list[Session]], processes: int, pause: Pause
) -> Iterator[list[Result[T]]]:
    """Ends early where processes cannot be started, or are killed."""
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    waiting, others, pool = batches[::-1], multiprocessing.active_children(), None
    try:
        with redirect_stderr(sys.__stderr__):  # the TUI's stand-in has no descriptor to pass on
            pool = ProcessPoolExecutor(processes, context, _start, (reader,))
            running = {pool.submit(_work, waiting.pop()) for _ in waiting[: 4 * processes]}
        while running:
            pause()
            finished, running = wait(running, 0.05, FIRST_COMPLETED)
            running |= {pool.submit(_work, waiting.pop()) for _ in waiting[: len(finished)]}
            yield from (future.result() for future in finished)
    except (BrokenExecutor, OSError, NotImplementedError):
        return
    finally:
        for worker in set(multiprocessing.active_children()) - set(others):
            worker.kill()
        if pool:
            pool.shutdown(cancel_futures=True)


def _start(reader: Reader[Any]) -> None:
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    global _reader
    _reader = reader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.set_threshold(50_000)
    if sys.platform != "win32":
        os.nice(10)  # below whatever answers the user's keys


def _work(batch: list[Session]) -> list[Result[Any]]:
    return [_read(_reader, session, never_pause) for session in batch]
