"""Makes a change whole or not at all, though it spans the store and the queue's files.

The change is announced in the store, then its entries move, then it is applied. The write to
`done.jsonl` commits it: whoever finds an announcement completes the change if an entry has moved,
and drops it if none has. Callers hold `Store.exclusively`, so its author is not still at work.
"""

from __future__ import annotations

from contextlib import suppress

from retrofit_watch import UserError, queue
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.documents import StoreChange
from retrofit_watch.triage.store.store import Store

_ANNOUNCED = ""  # its key; there is one at most


def commit(store: Store, change: StoreChange, data_dirs: list[str], patience: float) -> None:
    if not (change.finish or change.restore):
        apply(store, change)
        return
    with store.writing():
        store.intents.put(_ANNOUNCED, change)
    try:
        move(change, data_dirs, patience)
    except (UserError, OSError):
        with suppress(UserError, OSError):  # then the next command settles it
            if recover(store, patience):
                return
        raise
    with suppress(StoreFault):  # it is committed, and the next command completes it
        apply(store, change)


def recover(store: Store, patience: float) -> bool:
    """Settle a change that was interrupted. True if there was one, and it is now complete."""
    store.catch_up()
    change = store.intents.get(_ANNOUNCED)
    if change is None:
        return False
    data_dirs = sorted({each.data_dir for each in (*change.finish, *change.restore)})
    listing = queue.read(data_dirs).complete()
    done_at = {entry.id: entry.done_ts for entry in listing.finished}
    pending = {entry.id for entry in listing.pending}
    has_finished = any(done_at.get(each.entry) == each.at for each in change.finish)
    is_committed = has_finished or any(each.entry in pending for each in change.restore)
    if is_committed:
        move(change, data_dirs, patience)
    apply(store, change if is_committed else StoreChange())
    return is_committed


def move(change: StoreChange, data_dirs: list[str], patience: float) -> None:
    if change.finish:
        outcomes = {each.entry: each.outcome for each in change.finish}
        queue.finish(data_dirs, outcomes, change.finish[0].at, patience)
    if change.restore:
        queue.restore(data_dirs, [each.entry for each in change.restore], patience)


def apply(store: Store, change: StoreChange) -> None:
    """Store it, in place of any announcement."""
    with store.writing():
        if store.intents:
            store.intents.remove(_ANNOUNCED)
        for decision in change.remove:
            store.decisions.remove(decision.id)
        for finished in change.restore:
            store.finished.remove(finished.entry)
        for decision in change.add:
            store.decisions.put(decision.id, decision)
        for finished in change.finish:
            store.finished.put(finished.entry, finished)
