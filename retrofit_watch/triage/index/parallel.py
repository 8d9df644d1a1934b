"""Reads many sessions, in several processes when there is enough work to repay starting them."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import redirect_stderr
from itertools import islice
from typing import Any, TypeVar, Union

from retrofit_watch.runs.session import Session
from retrofit_watch.system import errorlog
from retrofit_watch.system.pausing import Pause, never_pause

PARALLEL_BYTES = 8 << 20
BATCH_BYTES = 1 << 20
MAX_PROCESSES = 8

T = TypeVar("T")
Reader = Callable[[Session, Pause], T]  # it may be pickled for another process
Result = tuple[Session, Union[T, str]]  # a session with its reading, or why there is none

_reader: Reader[Any]  # set only in a worker process


def read(
    reader: Reader[T], sessions: Sequence[Session], pause: Pause
) -> Generator[list[Result[T]], None, None]:
    """Read the sessions, and yield their results in batches, roughly in the order given.

    Closing the iterator stops the work.
    """
    batches = _split_into_batches(sessions)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    processes = min(cores, len(batches), MAX_PROCESSES)
    done = set()  # the first transcript of each batch that a worker has read
    if processes > 1 and sum(session.size for session in sessions) >= PARALLEL_BYTES:
        for results in _read_in_parallel(reader, batches, processes, pause):
            first_session, _ = results[0]
            done.add(first_session.transcript)
            yield results
    for batch in batches:
        if batch[0].transcript not in done:
            yield [_read_session(reader, session, pause) for session in batch]


def _read_session(reader: Reader[T], session: Session, pause: Pause) -> Result[T]:
    """Return a session with its reading or, if the reader raises, a description of the error."""
    try:
        return session, reader(session, pause)
    except Exception as error:  # even a bug must cost no more than one session
        return session, errorlog.describe(error)


def _split_into_batches(sessions: Sequence[Session]) -> list[list[Session]]:
    """Split the sessions, in order, into batches of about `BATCH_BYTES` each."""
    batches: list[list[Session]] = []
    room = 0
    for session in sessions:
        if room <= 0:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(session)
        room -= session.size
    return batches


def _read_in_parallel(
    reader: Reader[T], batches: list[list[Session]], processes: int, pause: Pause
) -> Iterator[list[Result[T]]]:
    """Read the batches in worker processes, and yield each batch's results when it is done.

    End early, with no error, if the workers cannot be started or are killed.
    """
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    waiting = iter(batches)
    other_children = multiprocessing.active_children()
    pool = None
    try:
        with redirect_stderr(sys.__stderr__):  # the TUI's stand-in has no descriptor to pass on
            pool = ProcessPoolExecutor(processes, context, _set_up_worker, (reader,))
            running = {pool.submit(_read_batch, batch) for batch in islice(waiting, 4 * processes)}
        while running:
            pause()
            finished, running = wait(running, 0.05, FIRST_COMPLETED)
            for batch in islice(waiting, len(finished)):
                running.add(pool.submit(_read_batch, batch))
            for future in finished:
                yield future.result()
    except (BrokenExecutor, OSError, NotImplementedError):
        return
    finally:
        for worker in set(multiprocessing.active_children()) - set(other_children):
            worker.kill()
        if pool:
            pool.shutdown(cancel_futures=True)


def _set_up_worker(reader: Reader[Any]) -> None:
    """Give a new worker its reader, lower its priority, and make it exit with its parent."""
    import multiprocessing

    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    global _reader
    _reader = reader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    threading.Thread(target=exit_with_parent, daemon=True).start()
    gc.set_threshold(50_000)
    if sys.platform != "win32":
        os.nice(10)  # the process that answers the user's keys comes first


def _read_batch(batch: list[Session]) -> list[Result[Any]]:
    """Read a batch of sessions in a worker process."""
    return [_read_session(_reader, session, never_pause) for session in batch]
