import json

import pytest

from tests.support.home import record, write
from tests.support.saving import FORMS


@pytest.mark.parametrize("form", FORMS)
def test_the_same_queue(home, form):
    entries = [record("a:1", cwd="/ação"), record("b:1")]
    text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    write(home.data / "queue.jsonl", FORMS[form](text))
    home.enqueue(record("c:1"))
    home.run("queue", "--done", "a:1", "b:1")
    home.run("queue", "--undo", "a:1", "b:1")
    done = home.run("queue")
    expected = [{**entry, "transcript_exists": False} for entry in (record("c:1"), *entries)]
    assert (json.loads(done.stdout), done.stderr) == (expected, b"")
