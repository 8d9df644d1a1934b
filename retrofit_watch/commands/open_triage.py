"""Opens the triage service for a command, and tells the user what is wrong with its files."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from retrofit_watch import UserError
from retrofit_watch.commands.output import run_with_progress, say
from retrofit_watch.triage.service import Triage


@contextmanager
def open_triage(named_dirs: list[str] | None) -> Iterator[Triage]:
    """Open the triage service, and print its notices and warnings afterwards.

    Use this for a command that can do its job even if the store is unreadable.
    """
    # Nearly every object that a command makes lives until it ends, so collecting gains little.
    gc.set_threshold(50_000)
    triage = Triage(named_dirs)
    triage.board.listing.require_complete()
    try:
        yield triage
    finally:
        for notice in triage.notices:
            say(notice)
    for fault in (triage.store_fault, triage.git_fault):
        if fault:
            say(f"warning: {fault}")


@contextmanager
def open_updated_triage(named_dirs: list[str] | None) -> Iterator[Triage]:
    """Open the triage service, read what is new in the transcripts, and prune the store.

    Use this for a command whose answer would be wrong without the store. It raises `UserError` if
    the store or the config cannot be read.
    """
    with open_triage(named_dirs) as triage:
        steps = triage.update_in_steps()
        if fault := triage.store.unreadable or triage.config_fault:
            raise UserError(fault)
        run_with_progress(steps)
        triage.prune()
        yield triage
