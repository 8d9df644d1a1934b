"""Surveys many sessions, on all the machine's cores when there is enough to repay their start."""

from __future__ import annotations

import copy
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import redirect_stderr
from typing import Union

from retrofit_watch.system import errorlog
from retrofit_watch.triage.survey import Survey, Surveyor, Target

PARALLEL_BYTES = 16 << 20
BATCH_BYTES = 4 << 20
MAX_PROCESSES = 8

Result = tuple[Target, Union[Survey, str]]  # the survey, or why there is none

_surveyor: Surveyor  # in a worker


def surveys(surveyor: Surveyor, targets: Sequence[Target]) -> Generator[Result, None, None]:
    """About in the order given. Closing the iterator stops the work."""
    batches = _batches(targets)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    processes = min(cores, len(batches), MAX_PROCESSES)
    done = set()
    if processes > 1 and sum(each.size for each in targets) >= PARALLEL_BYTES:
        for result in _in_parallel(surveyor, batches, processes):
            done.add(result[0].session)
            yield result
    yield from (_survey(surveyor, each) for each in targets if each.session not in done)


def _survey(surveyor: Surveyor, target: Target) -> Result:
    try:
        return target, surveyor.survey(target)
    except Exception as error:  # even a bug costs one session only
        return target, errorlog.describe(error).removeprefix("cannot read the transcript: ")


def _batches(targets: Sequence[Target]) -> list[list[Target]]:
    batches: list[list[Target]] = []
    room = 0
    for target in targets:
        if room <= 0:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(target)
        room -= target.size
    return batches


def _in_parallel(
    surveyor: Surveyor, batches: list[list[Target]], processes: int
) -> Iterator[Result]:
    """Ends early where processes cannot be started, or are killed."""
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait

    pause, sent = surveyor.options.pause, copy.copy(surveyor)
    sent.options = surveyor.options._replace(pause=bool)
    context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
    waiting, pool = batches[::-1], None
    try:
        with redirect_stderr(sys.__stderr__):  # the TUI's stand-in has no descriptor to pass on
            pool = ProcessPoolExecutor(processes, context, _start, (sent,))
            running = {pool.submit(_work, waiting.pop()) for _ in waiting[: 2 * processes]}
        while running:
            pause()
            finished, running = wait(running, 0.05, FIRST_COMPLETED)
            running |= {pool.submit(_work, waiting.pop()) for _ in waiting[: len(finished)]}
            for future in finished:
                yield from future.result()
    except (BrokenExecutor, OSError, NotImplementedError):
        return
    finally:
        for worker in set(multiprocessing.active_children()) - set(others):
            worker.terminate()
        if pool:
            pool.shutdown(cancel_futures=True)


def _start(surveyor: Surveyor) -> None:
    import gc
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    global _surveyor
    _surveyor = surveyor
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.set_threshold(50_000)
    if sys.platform != "win32":
        os.nice(10)  # below whatever answers the user's keys


def _work(batch: list[Target]) -> list[Result]:
    return [_survey(_surveyor, target) for target in batch]
