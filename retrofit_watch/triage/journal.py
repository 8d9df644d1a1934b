"""Makes a change whole or not at all, though it spans the store and the queue's files.

The change is announced in the store, then its entries move, then it is applied. The write to
`done.jsonl` commits it: whoever finds an announcement completes the change if an entry has moved,
and drops it if none has. Callers hold `Database.exclusively`, so its author is not still at work.
"""

from __future__ import annotations

from contextlib import suppress

from retrofit_watch import Problem, queue
from retrofit_watch.triage.model import Change
from retrofit_watch.triage.store import decisions
from retrofit_watch.triage.store.database import Database, StoreFault


def commit(db: Database, change: Change, data_dirs: list[str], patience: float) -> None:
    if not (change.finish or change.restore):
        decisions.apply(db, change)
        return
    decisions.announce(db, change)
    try:
        move(change, data_dirs, patience)
    except (Problem, OSError):
        with suppress(Problem, OSError):  # then the next command settles it
            if recover(db, patience):
                return
        raise
    with suppress(StoreFault):  # it is committed, and the next command completes it
        decisions.conclude(db, change)


def recover(db: Database, patience: float) -> bool:
    """Settle a change that was interrupted. True if there was one, and it is now complete."""
    change = decisions.announced(db)
    if change is None:
        return False
    data_dirs = sorted({each.data_dir for each in (*change.finish, *change.restore)})
    listing = queue.read(data_dirs).complete()
    done_at = {entry.id: entry.done_ts for entry in listing.finished}
    pending = {entry.id for entry in listing.pending}
    is_committed = any(done_at.get(each.entry) == each.at for each in change.finish) or any(
        each.entry in pending for each in change.restore
    )
    if is_committed:
        move(change, data_dirs, patience)
    decisions.conclude(db, change if is_committed else Change())
    return is_committed


def move(change: Change, data_dirs: list[str], patience: float) -> None:
    if change.finish:
        outcomes = {each.entry: each.outcome for each in change.finish}
        queue.finish(data_dirs, outcomes, change.finish[0].at, patience)
    if change.restore:
        queue.restore(data_dirs, [each.entry for each in change.restore], patience)
