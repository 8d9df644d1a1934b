"""Sixteen writers of one queue, killed at random moments."""

import os
import random
import signal
import time

from retrofit_watch import queue
from retrofit_watch.queue.entry import Entry
from tests.support.fuzzing import SCALE

APPENDS = 500 * SCALE
ROLES = ["append"] * 12 + ["done", "done", "done", "undo"]


def work(role, name, data_dir, receipts):
    """Until killed. An id is written to `receipts` only once its append has returned."""
    rng = random.Random(name)
    for number in range(10**9):
        if role == "append":
            queue.append(data_dir, [Entry({"id": f"{name}:{number}"})], patience=600)
            os.write(receipts, f"{name}:{number}\n".encode())
        else:
            listing = queue.read([data_dir])
            entries = listing.pending if role == "done" else listing.finished
            ids = [entry.id for entry in rng.sample(entries, min(len(entries), 20))]
            if role == "done":
                queue.finish([data_dir], dict.fromkeys(ids), time.time(), patience=600)
            else:
                queue.restore([data_dir], ids, patience=600)


def test_no_entry_is_lost_or_listed_twice(home):
    rng = random.Random(1)
    receipts = home.path / "receipts"
    descriptor = os.open(receipts, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    writers, kills = {}, 0

    def start(slot):
        writers[slot] = os.fork()
        if writers[slot] == 0:
            try:
                work(ROLES[slot], f"w{slot}-{kills}", str(home.data), descriptor)
            finally:
                os._exit(1)

    def kill(slot):
        pid = writers.pop(slot)
        os.kill(pid, signal.SIGKILL)
        return os.WIFSIGNALED(os.waitpid(pid, 0)[1])

    try:
        for slot in range(len(ROLES)):
            start(slot)
        while receipts.read_bytes().count(b"\n") < APPENDS or kills < 100:
            time.sleep(rng.random() * 0.02 * (1 + SCALE / 10))
            slot = rng.randrange(len(ROLES))
            assert kill(slot), "a writer failed by itself"
            kills += 1
            start(slot)
    finally:
        for slot in list(writers):
            kill(slot)
        os.close(descriptor)

    listing = queue.read([str(home.data)])
    listed = [entry.id for entry in listing.pending + listing.finished]
    confirmed = set(receipts.read_text().split())
    print(f"\n{len(confirmed)} appends, {kills} kills, {len(listing.finished)} done at the end")
    assert confirmed - set(listed) == set()
    assert len(listed) == len(set(listed))
    assert listing.finished


def test_a_move_cut_short_leaves_the_entry_listed_once(home):
    home.enqueue({"id": "a:1"})
    before = (home.data / "queue.jsonl").read_bytes()
    for then, pending in (("--done", 0), ("--undo", 1)):
        home.run("queue", "--done", "a:1")
        (home.data / "queue.jsonl").write_bytes(before)  # as if killed between the two writes
        assert home.json("queue") == []
        assert home.run("queue", then, "a:1").returncode == 0
        assert (len(home.queued()), len(home.done())) == (pending, 1 - pending)
