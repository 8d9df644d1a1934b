"""How a command gets the triage service, and tells the user what is wrong with its files."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager

from retrofit_watch import Problem
from retrofit_watch.commands.output import say, with_progress
from retrofit_watch.system import paths
from retrofit_watch.triage.service import Triage


@contextmanager
def opened(named_dirs: list[str] | None) -> Iterator[Triage]:
    """For a command that can do its job without the store."""
    gc.set_threshold(50_000)  # nearly all that it makes lives until it ends
    with closing(Triage(named_dirs)) as triage:
        triage.board.listing.complete()
        try:
            yield triage
        finally:
            if triage.set_aside:
                say(f"the store was damaged, and is kept as {paths.abbreviate(triage.set_aside)}")
        if triage.store_fault:
            say(f"warning: {triage.store_fault}")


@contextmanager
def up_to_date(named_dirs: list[str] | None) -> Iterator[Triage]:
    """For a command whose answer would be wrong without the store."""
    with opened(named_dirs) as triage:
        triage.refresh()
        if fault := triage.store_fault or triage.config_fault:
            raise Problem(fault)
        with_progress(triage.updating())
        triage.prune()
        yield triage
