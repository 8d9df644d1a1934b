"""Makes a change happen whole or not at all, though it spans the store and the queue's files.

The change is announced in the store, then its entries move, then it is applied. The write to
`done.jsonl` commits it: whoever finds an announcement completes the change if an entry has moved,
and drops it if none has. Callers hold `Store.exclusively`, so the process that made an
announcement cannot still be working on it.
"""

from __future__ import annotations

from contextlib import suppress

from retrofit_watch import UserError, queue
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.documents import StoreChange
from retrofit_watch.triage.store.store import Store

_ANNOUNCEMENT_KEY = ""  # one key is enough, as at most one change is announced at a time


def commit(store: Store, change: StoreChange, data_dirs: list[str], patience: float) -> None:
    """Make a change in both the store and the queue's files, or in neither."""
    if not (change.finish or change.restore):
        apply(store, change)
        return
    with store.writing():
        store.intents.put(_ANNOUNCEMENT_KEY, change)
    try:
        move_entries(change, data_dirs, patience)
    except (UserError, OSError):
        with suppress(UserError, OSError):  # If this fails too, the next command recovers.
            if recover(store, patience):
                return
        raise
    with suppress(StoreFault):  # The change is committed, so the next command will complete it.
        apply(store, change)


def recover(store: Store, patience: float) -> bool:
    """Complete or drop an interrupted change. Return True if a change was completed."""
    store.catch_up()
    change = store.intents.get(_ANNOUNCEMENT_KEY)
    if change is None:
        return False
    data_dirs = sorted({finished.data_dir for finished in (*change.finish, *change.restore)})
    listing = queue.read(data_dirs).require_complete()
    done_at = {entry.id: entry.done_ts for entry in listing.finished}
    pending_ids = {entry.id for entry in listing.pending}
    has_finished = any(done_at.get(finished.entry) == finished.at for finished in change.finish)
    has_restored = any(restored.entry in pending_ids for restored in change.restore)
    if not (has_finished or has_restored):
        apply(store, StoreChange())  # This only removes the announcement.
        return False
    move_entries(change, data_dirs, patience)
    apply(store, change)
    return True


def move_entries(change: StoreChange, data_dirs: list[str], patience: float) -> None:
    """Finish and restore the change's entries in the queue's files, leaving the store alone."""
    if change.finish:
        outcomes = {finished.entry: finished.outcome for finished in change.finish}
        queue.finish(data_dirs, outcomes, change.finish[0].at, patience)
    if change.restore:
        queue.restore(data_dirs, [restored.entry for restored in change.restore], patience)


def apply(store: Store, change: StoreChange) -> None:
    """Write a change to the store, and remove any announcement in the same transaction."""
    with store.writing():
        if store.intents:
            store.intents.remove(_ANNOUNCEMENT_KEY)
        for decision in change.remove:
            store.decisions.remove(decision.id)
        for finished in change.restore:
            store.finished.remove(finished.entry)
        for decision in change.add:
            store.decisions.put(decision.id, decision)
        for finished in change.finish:
            store.finished.put(finished.entry, finished)
