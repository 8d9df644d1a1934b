"""The hook never breaks a session, loses an entry or repeats one, whatever it meets."""

import json
import os
import resource
import subprocess
import sys
import types

import pytest

from retrofit_watch import UserError, queue
from retrofit_watch.hook import state, stop, unattended
from retrofit_watch.system import lock
from tests.support.home import ATTENDED, LAUNCHER, write
from tests.support.limits import capped

ONE = [[("deploy", 1, 1)]]


@pytest.fixture
def stop_here(home, monkeypatch):
    """The Stop verb in this process, where its parts can be made to fail."""
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")

    def run_stop(script):
        payload = {"session_id": script.session, "transcript_path": str(home.save(script))}
        return stop.stop(payload, str(home.data), script.now)

    return run_stop


def payload_for(home, script):
    return json.dumps(
        {"session_id": "s1", "transcript_path": str(home.transcript(script))}
    ).encode()


@pytest.mark.parametrize("verb", ["stop", "baseline", "pending"])
@pytest.mark.parametrize("stdin", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000], ids=range(5))
def test_broken_stdin_is_logged(home, verb, stdin):
    done = home.run(verb, "--odd-flag", stdin=stdin, env={"CLAUDE_PLUGIN_DATA": str(home.data)})
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "not a JSON object" in home.errors()


def test_a_missing_transcript_leaves_the_state_unharmed(home):
    script = home.failing()
    home.stop(script)
    before = (home.data / "sessions/s1.json").read_bytes()
    assert home.hook("stop", script, transcript_path="/nowhere.jsonl") is None
    assert ((home.data / "sessions/s1.json").read_bytes(), home.errors()) == (before, "")


def test_a_non_utf8_locale_changes_nothing(home):
    skill = home.skill("ação", repo=home.repo("projeção"))
    script = home.script("sessão").skill(skill).bash("x", "não há", 1)
    legacy = {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    home.stop(script, legacy)
    assert home.counts() == [[("ação", 1, 1)]]
    command = [sys.executable, LAUNCHER, "evidence", home.transcript(script)]
    assert "não há".encode() in subprocess.check_output(command, env={**os.environ, **legacy})
    assert (
        "ação"
        in home.stop(script.bash("y", status=1).user("não"), {**legacy, **ATTENDED})[
            "systemMessage"
        ]
    )


def test_the_shipped_hooks_run_from_a_folder_with_a_space(home, checkout):
    script = home.failing()
    home.save(script)
    write(home.repo() / "json.py", "raise SystemExit(2)")
    hooks = json.loads((checkout / "hooks/hooks.json").read_text())["hooks"]
    [hook] = hooks["Stop"][0]["hooks"]
    arguments = [each.replace("${CLAUDE_PLUGIN_ROOT}", str(checkout)) for each in hook["args"]]
    env = {**os.environ, "CLAUDE_PLUGIN_DATA": str(home.data), "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    stdin = payload_for(home, script)
    subprocess.run([sys.executable, *arguments], input=stdin, env=env, cwd=home.repo(), check=True)
    assert (hook["command"], hook["timeout"], home.counts()) == ("python3", 10, ONE)


def test_a_full_disk_or_an_unusable_data_directory_costs_nothing(home):
    script = home.failing()
    home.save(script)
    env = {"CLAUDE_PLUGIN_DATA": str(home.data), "CLAUDE_CODE_SESSION_ATTENDED": "0"}
    full = capped(resource.RLIMIT_FSIZE, 0)
    done = home.run("stop", stdin=payload_for(home, script), env=env, preexec_fn=full)
    assert (done.returncode, done.stdout, done.stderr, home.counts()) == (0, b"", b"", [])
    blocked = {"CLAUDE_PLUGIN_DATA": str(write(home.path / "file", "") / "data")}
    assert home.stop(script, {**blocked, **ATTENDED}) is None
    home.stop(script)
    assert home.counts() == ONE
    assert os.listdir(home.data / "sessions") == ["s1.json"]


def test_a_held_lock_keeps_the_counts_for_the_next_stop(home, stop_here, monkeypatch):
    monkeypatch.setattr(unattended, "LOCK_SECONDS", 0.01)
    script = home.failing()
    home.data.mkdir(parents=True)
    with (
        lock.locked(str(home.data / "queue.lock"), 1),
        pytest.raises(UserError, match="held the lock"),
    ):
        stop_here(script)
    stop_here(script.bash("x", status=1))
    assert home.counts() == [[("deploy", 2, 2)]]


def test_dying_between_the_append_and_the_save_repeats_nothing(home, stop_here, monkeypatch):
    append = queue.append

    def append_and_die(*arguments):
        append(*arguments)
        raise SystemExit

    script = home.failing()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(queue, "append", append_and_die)
        stop_here(script)
    stop_here(script.bash("x", status=1))
    assert home.counts() == ONE


@pytest.mark.parametrize(
    "content", ["", '{"offset": 0, "skills": {}}', f'{{"format": "{state.FORMAT}"}}']
)
def test_damaged_or_foreign_state_repeats_nothing_and_loses_nothing(home, content):
    script = home.failing()
    for _ in range(2):
        write(home.data / "sessions/s1.json", content)
        home.stop(script)
        assert home.counts() == ONE
    live = home.failing("live")
    assert home.stop(live, ATTENDED)
    write(home.data / "sessions/live.json", content)
    assert home.stop(live, ATTENDED) is None
    assert home.stop(live.user("go on").bash("x", status=1), ATTENDED)


def test_a_transcript_that_shrank_repeats_nothing(home):
    script = home.failing().bash("x", status=1).bash("x", status=1).say("A long goodbye. " * 99)
    home.stop(script)
    script.records.pop()
    home.stop(script)
    assert len(home.queued()) == 1
    home.stop(script.bash("x", status=1).bash("x", status=1))
    assert home.counts()[1:] == [[("deploy", 2, 2)]]


def test_out_of_time_it_keeps_its_offset_and_goes_on(home, stop_here, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(
        "retrofit_watch.hook.session.time", types.SimpleNamespace(monotonic=ticks.__next__)
    )
    script = home.failing()
    stop_here(script)  # a second for each line: five of the six are read
    assert home.counts() == []
    stop_here(script)
    assert home.counts() == ONE


@pytest.mark.parametrize(
    "name", ["projects/-proj/s1.jsonl", "retrofit-watch.json", "queue.jsonl", "queue.lock"]
)
def test_a_fifo_is_refused_not_waited_on(home, name):
    script = home.failing()
    home.save(script)
    home.data.mkdir(parents=True)
    path = (home.data if name.startswith("queue") else home.cfg) / name
    path.unlink(missing_ok=True)
    os.mkfifo(path)
    home.hook("stop", script)
    assert f"{path}: not a regular file" in home.errors()
    assert home.run("queue").returncode == (name == "queue.jsonl")


@pytest.mark.parametrize(
    "session", ["../../escape", "/etc/escape", "a\\..\\b", ".", "x" * 999, "a\0b"]
)
def test_a_session_id_cannot_leave_the_data_directory(home, session):
    script = home.failing()
    home.save(script)
    before = set(home.path.rglob("*"))
    home.hook("stop", script, session_id=session)
    files = {path for path in set(home.path.rglob("*")) - before if path.is_file()}
    assert {path.parent for path in files} == {home.data, home.data / "sessions"}
    assert home.queued()[0]["session"] == session
