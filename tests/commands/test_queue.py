import json

import pytest

from tests.support.home import json_lines, record, write


def ids(entries):
    return [entry["id"] for entry in entries]


def test_a_queue_from_0_3_is_listed_whole(home):
    write(home.data / "queue.jsonl", json.dumps(record("a:1", gate="x"), ensure_ascii=False) + "\n")
    assert home.json("queue") == [{**record("a:1", gate="x"), "transcript_exists": False}]


def test_a_moved_transcript_is_found_by_session(home):
    script = home.failing()
    home.stop(script)
    home.transcript(script).parent.rename(home.cfg / "projects/-worktree")
    [entry] = home.json("queue")
    assert entry["transcript_exists"] is True
    assert len(home.json("evidence", entry["id"], "--json")["points"]) == 1


def test_done_and_undo_keep_what_they_do_not_understand(home):
    odd = record("a:1", cwd="/a\u2028ção", outcome="theirs", future={"n": 1e400})
    line = json.dumps(odd, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    others = b'not json\n[1]\n{"id": 7}\n\xff\n' + json.dumps(record("b:1")).encode() + b"\n"
    path = write(home.data / "queue.jsonl", others + line)

    done = home.run("queue", "--done", "a:1", "--outcome", "lessons")
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        b"",
        b"retrofit-watch: 1 entry done\n",
    )
    assert path.read_bytes() == others
    [finished] = home.done()
    assert finished.pop("done_ts") > 0
    assert finished == {**odd, "outcome": "lessons"}

    assert home.run("queue", "--undo", "a:1").returncode == 0
    assert (path.read_bytes(), home.done()) == (others + line, [])


def test_bad_lines_are_counted_with_their_place_and_cause(home):
    write(home.data / "queue.jsonl", b'{\n{"ts": 1}\n\n{"id": "caf\xe9"}\n{"id": "ok"}')
    done = home.run("queue")
    assert ids(json.loads(done.stdout)) == ["ok"]
    for text in (b"skipped 3", b":1: not a JSON object", b':2: no "id"', b":4: not UTF-8"):
        assert text in done.stderr


def test_an_unknown_id_fails_but_the_known_are_done(home):
    home.enqueue(record("a:1"))
    done = home.run("queue", "--done", "nope", "a:1")
    assert done.returncode == 1
    assert b"no pending entry has the id nope" in done.stderr
    assert [(entry["id"], entry["outcome"]) for entry in home.done()] == [("a:1", None)]
    assert home.run("queue", "--undo", "nope").returncode == 1


def test_undo_reads_a_done_file_that_another_tool_reformatted(home):
    write(home.data / "done.jsonl", json.dumps({"done_ts": 5, "outcome": None, **record("a:1")}))
    home.run("queue", "--undo", "a:1")
    assert home.queued() == [record("a:1")]


def test_every_data_directory_is_listed_and_done_acts_in_the_right_one(home):
    data = home.data.parent
    for folder in ("retrofit-watch-x", "retrofit-watch-inline", "other-plugin"):
        write(data / folder / "queue.jsonl", json.dumps(record(folder)))
    leaked = {"CLAUDE_PLUGIN_DATA": str(data / "other-plugin")}
    assert ids(home.json("queue", env=leaked)) == ["retrofit-watch-inline", "retrofit-watch-x"]
    own = {"CLAUDE_PLUGIN_DATA": str(data / "retrofit-watch-x")}
    assert ids(home.json("queue", env=own)) == ["retrofit-watch-x"]
    named = ["--data-dir", data / "other-plugin"] * 2
    assert ids(home.json("queue", *named, env=own)) == ["other-plugin"]

    home.run("queue", "--done", "retrofit-watch-x")
    assert ids(json_lines(data / "retrofit-watch-x/done.jsonl")) == ["retrofit-watch-x"]
    assert not (data / "retrofit-watch-inline/done.jsonl").exists()


@pytest.mark.parametrize(
    ("variable", "inside"),
    [("CLAUDE_CONFIG_DIR", "plugins/data"), ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "data")],
)
def test_the_clients_variables_move_the_data(home, variable, inside):
    write(home.path / "moved" / inside / "retrofit-watch-x/queue.jsonl", json.dumps(record("a:1")))
    assert ids(home.json("queue", env={variable: str(home.path / "moved")})) == ["a:1"]


@pytest.mark.parametrize("arguments", [["queue"], ["evidence", "a:1"]])
def test_no_data_directory_is_never_an_empty_list(home, arguments):
    done = home.run(*arguments)
    assert (done.returncode, done.stdout) == (1, b"")
    assert str(home.cfg / "plugins/data/retrofit-watch*") in done.stderr.decode()
    assert not home.cfg.exists()


@pytest.mark.parametrize(
    "arguments", [[], ["nope"], ["queue", "--outcome", "none"], ["queue", "-x"]]
)
def test_wrong_usage_is_2_but_never_under_the_client(home, arguments):
    assert home.run(*arguments).returncode == 2
    assert home.run(*arguments, env={"CLAUDE_PLUGIN_ROOT": "/plugin"}).returncode == 1
