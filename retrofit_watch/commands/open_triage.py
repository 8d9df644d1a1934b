"""How a command gets the triage service, and tells the user what is wrong with its files."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from retrofit_watch import UserError
from retrofit_watch.commands.output import say, with_progress
from retrofit_watch.triage.service import Triage


@contextmanager
def opened(named_dirs: list[str] | None) -> Iterator[Triage]:
    """For a command that can do its job without the store."""
    gc.set_threshold(50_000)  # nearly all that it makes lives until it ends
    triage = Triage(named_dirs)
    triage.board.listing.complete()
    try:
        yield triage
    finally:
        for notice in triage.notices:
            say(notice)
    for fault in filter(None, (triage.store_fault, triage.git_fault)):
        say(f"warning: {fault}")


@contextmanager
def up_to_date(named_dirs: list[str] | None) -> Iterator[Triage]:
    """For a command whose answer would be wrong without the store."""
    with opened(named_dirs) as triage:
        steps = triage.updating()
        if fault := triage.store.unreadable or triage.config_fault:
            raise UserError(fault)
        with_progress(steps)
        triage.prune()
        yield triage
