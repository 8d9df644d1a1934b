import json
import random

import pytest

from retrofit_watch.system import fast_json, jsonl
from tests.support.fuzzing import (
    damaged,
    random_session,
)


def test_orjson_and_the_hook_agree_on_every_line(home):
    pytest.importorskip("orjson")
    rng = random.Random(1)
    lines = damaged(rng, random_session(rng, home, 400).records, 0.8).split(b"\n")
    lines += [b'\xef\xbb\xbf{"a": 1}', b'{"a": NaN}', b'{"a": "\\ud800"}', b'{"a": "\xff"}', b"[]"]
    lines += [b'{"a": ' + b"[" * depth + b"]" * depth + b"}" for depth in (500, 200_000)]
    lines += [b'{"a": ' + b"9" * 5000 + b"}"]
    for line in lines:
        ours, hooks = fast_json.parse(line), jsonl.parse(line)
        assert (ours is None) == (hooks is None), line[:80]
        if len(line) < 1000 and b"0" * 30 not in line:  # orjson reads a huge integer as a float
            assert json.dumps(ours) == json.dumps(hooks)
