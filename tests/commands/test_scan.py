import json
import os
import time

from tests.support.home import ATTENDED, json_lines, write

DAY = 86400


def sessions(home, *flags):
    return [entry["session"] for entry in home.json("scan", "--json", *flags)]


def test_it_lists_an_ordinary_entry_and_writes_nothing(home):
    script = home.failing()
    home.save(script)
    [found] = home.json("scan", "--json")
    assert not home.data.exists()
    assert b"deploy (1 problem)" in home.run("scan").stdout
    home.stop(script)
    [queued] = home.queued()
    assert found == {**queued, "id": found["id"], "ts": int(script.now)}


def test_a_skill_used_only_in_a_subagent(home):
    script = home.script().user("go")
    script.subagent("a", "deploy").skill(home.skill()).bash("x", status=1)
    home.stop(script)
    [entry] = home.json("scan", "--json")
    assert [(skill["label"], skill["friction"]) for skill in entry["skills"]] == [("deploy", 1)]


def test_days_attendance_and_running_sessions(home):
    home.save(home.failing("old", started=time.time() - 20 * DAY))
    home.save(home.failing("attended", entrypoint="cli"))
    home.save(home.failing("running", started=time.time() - 300))
    busy = home.failing("busy")
    busy.subagent("a", "still going").now = time.time()
    home.save(busy)
    home.save(home.script("smooth").skill(home.skill()).bash("true"))
    home.save(home.script("theirs").skill("/elsewhere/lint").bash("x", status=1))
    assert sessions(home) == []
    assert sessions(home, "--days", 30) == ["old"]
    assert sessions(home, "--all") == ["attended"]
    assert home.run("scan", "--days", "0").returncode == 2


def test_it_skips_what_was_already_dealt_with(home):
    home.stop(home.failing("done"))
    home.run("queue", "--done", home.queued()[0]["id"])
    queued = home.failing("queued")
    home.stop(queued)
    home.save(queued.fork("fork", queued.now).user("why?").say("The path."))
    live = home.failing("live", entrypoint="cli")
    home.stop(live, ATTENDED)
    home.stop(live, ATTENDED, stop_hook_active=True, last_assistant_message="no new lessons")
    home.save(home.failing("retrofitted").typed("retrofit-skill:retrofit-skill", "deploy"))
    assert sessions(home, "--all") == []


def test_add_queues_once_in_the_directory_used_last(home):
    home.save(home.failing())
    done = home.run("scan", "--add")
    assert (done.returncode, b"looked for" in done.stderr) == (1, True)
    for name, age in (("a", 9), ("b", 1), ("c", 5)):
        state = write(home.data.with_name(f"retrofit-watch-{name}") / "sessions/x.json", "{}")
        os.utime(state, (time.time() - age * DAY,) * 2)
    assert sessions(home, "--add") == ["s1"]
    assert sessions(home, "--add") == []
    assert len(json_lines(home.data.with_name("retrofit-watch-b") / "queue.jsonl")) == 1
    assert len(home.json("queue")) == 1


def test_an_unreadable_file_is_named_and_the_rest_are_read(home):
    path = home.save(home.failing()).with_name("odd.jsonl")
    os.mkfifo(path)
    os.utime(path, (time.time() - DAY,) * 2)
    done = home.run("scan", "--json")
    assert len(json.loads(done.stdout)) == 1
    assert b"odd.jsonl: not a regular file" in done.stderr


def test_a_copied_file_is_dated_by_its_records(home):
    script = home.failing(started=time.time() - 5 * 86400)
    os.utime(home.save(script), (time.time() - 3600,) * 2)
    [entry] = home.json("scan", "--json")
    assert entry["ts"] == int(script.now)
