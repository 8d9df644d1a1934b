import json
import os

from retrofit_watch.transcript.reader import MAX_LINE_BYTES
from tests.support.limits import tight_caps


def test_giant_and_deep_lines_are_counted_and_cost_only_themselves(home):
    script = home.failing()
    path = home.save(script)
    lines = path.read_bytes().splitlines(keepends=True)
    failure = json.loads(lines[-1])
    with open(path, "wb") as file:
        file.writelines([*lines[:4], b"[" * 200_000 + b"\n"])
        file.write(json.dumps({**failure, "padding": "x" * MAX_LINE_BYTES}).encode() + b"\n")
        file.seek(400 << 20, os.SEEK_CUR)  # a sparse line, twice the memory cap
        file.writelines([b"\n", *lines[4:]])
    payload = json.dumps({"session_id": "s1", "transcript_path": str(path)}).encode()
    env = {"CLAUDE_PLUGIN_DATA": str(home.data), "CLAUDE_CODE_SESSION_ATTENDED": "0"}
    for _ in range(3):  # a slow machine may need more than one Stop
        home.run("stop", stdin=payload, env=env, preexec_fn=tight_caps)
    assert (home.counts(), home.errors()) == ([[("deploy", 1, 1)]], "")
    found = home.json("evidence", path, "--json", preexec_fn=tight_caps)
    assert (found["skipped_lines"], [point["line"] for point in found["points"]]) == (3, [9])
