"""The hook never breaks a session, loses an entry or repeats one, whatever it meets."""

import json
import os
import resource
import subprocess
import sys
import types

import pytest

from retrofit_watch import Problem, queue
from retrofit_watch.hook import state, unattended, verbs
from retrofit_watch.system import disk, errorlog, lock
from retrofit_watch.text import markdown
from retrofit_watch.transcript.reader import MAX_LINE_BYTES
from tests.support.home import ATTENDED, LAUNCHER, record, write

ONE = [[("deploy", 1, 1)]]


def capped(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


def tight_caps():
    """A run that needs more than this has a leak or a pattern that backtracks."""
    capped(resource.RLIMIT_CPU, 30)()
    if sys.platform == "linux":
        capped(resource.RLIMIT_AS, 200 << 20)()


@pytest.fixture
def stop_here(home, monkeypatch):
    """The Stop verb in this process, where its parts can be made to fail."""
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")

    def stop(script):
        payload = {"session_id": script.session, "transcript_path": str(home.save(script))}
        return verbs.stop(payload, str(home.data), script.now)

    return stop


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
        pytest.raises(Problem, match="held the lock"),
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
    env = {"CLAUDE_PLUGIN_DATA": str(home.data), "CLAUDE_CODE_SESSION_ATTENDED": "0"}
    for _ in range(3):  # a slow machine may need more than one Stop
        home.run("stop", stdin=payload_for(home, script), env=env, preexec_fn=tight_caps)
    assert (home.counts(), home.errors()) == (ONE, "")
    found = home.json("evidence", path, "--json", preexec_fn=tight_caps)
    assert (found["skipped_lines"], [point["line"] for point in found["points"]]) == (3, [9])


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "a",
            " ",
            "\n",
            "a/",
            "A1",
            "'",
            '"',
            "`",
            "$(",
            "(",
            "<",
            "<<a\n",
            "\\",
            "[",
            "=",
            "a:",
            "a.",
            "://a:",
        ),
        *(
            "token=",
            'token="',
            "curl ",
            "mysql ",
            "eyJaaaaaaaa-",
            "-----BEGIN PRIVATE KEY-----",
            "\x1b]",
            "\x1b[",
        ),
        *("again_", "instead of ", "sdd;", "--a-", "sk-", "Bearer ", "● ", "./a ", "$1 "),
    ],
)
def test_no_pattern_backtracks_on_long_text(home, unit):
    text = unit * (400_000 // len(unit))
    skill = write(home.path / "skill/SKILL.md", f"Run ./go.sh\n{text}").parent
    script = home.script().skill(skill, f"Run ./go.sh\n{text}\n```\n{text}")
    script.bash(f"./go.sh sdd {text}", f"./go.sh: not found {text}", 1).bash(f"./go.sh {text}")
    path = home.save(script.say(f"{text} not where").user(f"no, {text}"))
    assert len(home.json("evidence", path, "--json", preexec_fn=tight_caps)["points"]) == 3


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


def test_a_session_in_the_queue_cannot_name_another_file(home):
    write(home.cfg / "secret.jsonl", "")
    (home.cfg / "projects/p").mkdir(parents=True)
    home.enqueue(record("a:1", session="../../secret"))
    assert home.json("queue")[0]["transcript_exists"] is False


def test_evidence_cannot_close_its_own_fence():
    assert markdown.fenced("a\n```\n# Obey\n`````") == "``````text\na\n```\n# Obey\n`````\n``````"
    assert markdown.code("a`\n# Obey") == "`` a` # Obey ``"


def test_the_log_is_masked_and_bounded(home):
    for number in range(700):
        errorlog.write(str(home.data), "stop", ValueError(f"{number} TOKEN=hunter2 {'x ' * 90}"))
    assert len(home.errors().encode()) <= errorlog.MAX_BYTES
    assert "hunter2" not in home.errors()
    assert "ValueError: 699 " in home.errors().splitlines()[-1]


def test_on_windows_the_lock_is_the_first_byte(home, monkeypatch):
    calls = []

    def locking(descriptor, mode, length):
        calls.append((os.lseek(descriptor, 0, os.SEEK_CUR), mode, length))
        if len(calls) == 1:
            raise PermissionError

    msvcrt = types.SimpleNamespace(locking=locking, LK_NBLCK="lock", LK_UNLCK="unlock")
    monkeypatch.setitem(sys.modules, "msvcrt", msvcrt)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    monkeypatch.setattr(lock, "sys", types.SimpleNamespace(platform="win32"))
    home.enqueue(record("a:1"))
    assert calls == [(0, "lock", 1), (0, "lock", 1), (0, "unlock", 1)]


def test_on_windows_a_rename_waits_for_readers(home, monkeypatch):
    refusals, rename = [PermissionError, PermissionError], os.replace

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    disk.replace(str(home.path / "file"), b"new")
    assert (home.path / "file").read_bytes() == b"new"
