import json
import random

from retrofit_watch import queue
from tests.support.fuzzing import SCALE
from tests.support.home import record, write


def facts(listing):
    return [
        [each.record for each in part] for part in (listing.pending, listing.finished)
    ], listing.skipped


def test_any_changes_read_bit_by_bit_give_what_a_fresh_reading_does(home):
    for seed in range(20 * SCALE):
        rng, reader = random.Random(seed), queue.QueueReader()
        folders = [home.path / f"{seed}{name}" for name in "ab"]
        for _ in range(25):
            path = rng.choice(folders) / rng.choice([queue.QUEUE, queue.DONE])
            content = path.read_bytes() if path.exists() else b""
            line = (
                json.dumps(record(f"s{rng.randrange(9)}:1", ts=rng.randrange(10**6))).encode()
                + b"\n"
            )
            changes = [
                content + line,
                content + line,
                content + line[:40],
                line + content,
                content[90:],
                b"",
            ]
            write(path, rng.choice(changes))
            named = list(map(str, folders))
            assert facts(reader.read(named)) == facts(queue.read(named)), seed
