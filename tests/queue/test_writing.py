import random

from retrofit_watch import queue
from retrofit_watch.queue.entry import Entry
from tests.support.fuzzing import SCALE
from tests.support.home import record


def test_no_sequence_of_append_done_and_undo_loses_an_entry(home):
    for seed in range(10 * SCALE):
        rng = random.Random(seed)
        folder = home.path / f"data{seed}"
        dirs, pending, done = [str(folder)], {}, {}
        for step in range(40):
            some = [f"e:{rng.randint(0, step)}" for _ in range(3)]
            move = rng.choice(["append", "append", "done", "undo", "tear"])
            if move == "append":
                new = pending[f"e:{step}"] = record(f"e:{step}", cwd="ç\u2028", extra=[step])
                queue.append(dirs[0], [Entry(new)])
            elif move == "done":
                assert queue.finish(dirs, dict.fromkeys(some), 1) == pending.keys() & some
                done.update({key: pending.pop(key) for key in set(some) if key in pending})
            elif move == "undo":
                assert queue.restore(dirs, some) == done.keys() & some
                pending.update({key: done.pop(key) for key in set(some) if key in done})
            elif folder.exists():
                with open(folder / rng.choice([queue.QUEUE, queue.DONE]), "ab") as file:
                    file.write(b'{"id": "torn')
            listing = queue.read(dirs)
            assert {entry.id: entry.record for entry in listing.pending} == pending
            assert {entry.id for entry in listing.finished} == done.keys()
