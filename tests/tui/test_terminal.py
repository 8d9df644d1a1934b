"""The TUI in a real pty, with a stand-in for `claude`."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.terminal import Terminal

TUI = [sys.executable, "-c", "import sys, retrofit_watch_tui.cli as c; sys.exit(c.main())"]
RECORDING = """
import json, os, re, sys
brief = re.search(r"Read\\(/(.*?)\\)", " ".join(sys.argv))[1]
seen = dict(argv=sys.argv[1:], cwd=os.getcwd(), env=dict(os.environ), path=brief,
            brief=open(brief).read(), mode=os.stat(brief).st_mode & 0o777)
json.dump(seen, open(os.path.expanduser("~/seen.json"), "w"))
input("stand-in> ")
"""


@pytest.fixture
def entry(home):
    home.stop(home.failing().bash("API_TOKEN=abc123xyz ls"))
    return home.queued()[0]


def test_read_retro_done_undo(home, entry):
    home.program("claude", RECORDING)
    env = {
        **os.environ,
        "VIRTUAL_ENV": sys.prefix,
        "PATH": f"{sys.prefix}/bin:{os.environ['PATH']}",
    }
    with Terminal(TUI, env) as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.expect("proj on main")
        terminal.send("r")
        terminal.expect("stand-in>")
        terminal.send("\r")
        terminal.expect("How did the retro go?")
        assert home.queued() == [entry]
        terminal.send("l")
        terminal.expect("Nothing is pending")
        assert [each["outcome"] for each in home.done()] == ["lessons"]
        terminal.send("u")
        terminal.expect("$ ./scripts/deploy.sh")
        assert home.queued() == [entry]
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert terminal.settings() == terminal.initial_settings

    seen = json.loads((home.path / "seen.json").read_text())
    assert seen["argv"][2:10] == [
        *("--name", "retro: deploy", "--permission-mode", "default", "--allowedTools"),
        f"Read(/{seen['path']})",
        f"Edit(/{Path(seen['path']).with_name('result.json')})",
        "--",
    ]
    assert "deploy.sh" not in " ".join(seen["argv"])
    assert (seen["cwd"], seen["env"]["RETROFIT_WATCH"]) == (str(home.repo()), "off")
    assert "VIRTUAL_ENV" not in seen["env"]
    assert f"{sys.prefix}/bin" not in seen["env"]["PATH"].split(":")
    assert seen["mode"] == 0o600
    assert not Path(seen["path"]).parent.exists()
    for text in (
        "# Retro criteria",
        "/retrofit-skill:retrofit-skill deploy",
        "line 6",
        "No such file or directory",
        "line 7: Bash $ API_TOKEN=[masked] ls",
        "where a phase may be running",
    ):
        assert text in seen["brief"]


@pytest.mark.parametrize(
    ("child", "keys", "message"),
    [
        ("print('stand-in>'); time.sleep(60)", "\x03", "killed by signal 2"),
        (
            "tty.setraw(0); print('stand-in>'); os.read(0, 1); os.kill(os.getpid(), 9)",
            "a",
            "signal 9",
        ),
        ("input('stand-in>'); raise SystemExit(3)", "\r", "exited with status 3"),
    ],
)
def test_a_child_that_ends_badly_leaves_the_entry_and_the_terminal(
    home, entry, child, keys, message
):
    home.program("claude", f"import os, time, tty\n{child}")
    with Terminal(TUI) as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("r")
        terminal.expect("stand-in>")
        terminal.send(keys)
        terminal.expect(message)
        terminal.send("\x1b")
        terminal.until(lambda: message not in terminal.text)
        terminal.send("q")
        assert terminal.exit_status() == 0
        assert terminal.settings() == terminal.initial_settings
    assert home.queued() == [entry]


def test_keys_typed_ahead_act_in_order(home):
    for name in ("a", "b", "c"):
        home.stop(home.failing(name).bash("x", f"error: only-{name}", 1))
    with Terminal(TUI) as terminal:
        terminal.expect("Patterns 1")
        terminal.send("jd/only-a deploy\rd")
        terminal.expect("Queue 1")
    assert [entry["session"] for entry in home.done()] == ["b", "a"]


def test_with_no_git_the_repo_is_left_out(home, entry):
    with Terminal(TUI, {**os.environ, "PATH": str(home.bin), "NO_COLOR": "1"}) as terminal:
        terminal.expect("SKILL.md:5")
        terminal.send("c")
        terminal.expect("Git has no history")
        assert "proj on main" not in terminal.text


def test_a_crash_shows_no_transcript_text_and_exits_1(home, entry):
    sabotage = (
        "import retrofit_watch_tui.widgets.cards_pane as d\n"
        "def step(self, by):\n"
        "    local = 'PRIVATE' + ' WORDS'\n"
        "    raise KeyError('password=' + 'hunter2')\n"
        "d.CardsPane.step = step\n"
    )
    with Terminal([*TUI[:2], sabotage + TUI[2]]) as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("n")
        assert terminal.exit_status() == 1
    assert b"KeyError" in terminal.raw
    assert b"PRIVATE WORDS" not in terminal.raw
    assert b"hunter2" not in terminal.raw


def test_closing_the_terminal_during_a_retro_removes_the_brief(home, entry):
    home.program("claude", RECORDING)
    with Terminal(TUI) as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("r")
        terminal.expect("stand-in>")
        os.killpg(terminal.process.pid, signal.SIGHUP)
        terminal.exit_status()
    assert not Path(json.loads((home.path / "seen.json").read_text())["path"]).exists()


def test_a_retro_ends_quietly_on_sigterm_and_a_killed_ones_brief_goes_at_the_next_start(
    home, entry, monkeypatch, tmp_path
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # or another test's TUI would clear it away
    home.program("claude", RECORDING)
    for number in (signal.SIGKILL, signal.SIGTERM):
        with Terminal(TUI) as terminal:
            terminal.expect("$ ./scripts/deploy.sh")
            if number == signal.SIGTERM:
                terminal.until(lambda: not brief_of(home).exists())
            terminal.send("r")
            terminal.expect("stand-in>")
            terminal.process.send_signal(number)
            status = terminal.exit_status()
            assert brief_of(home).exists() == (number == signal.SIGKILL)
            if number == signal.SIGTERM:
                assert (status, terminal.settings()) == (143, terminal.initial_settings)
                assert b"Traceback" not in terminal.raw


def brief_of(home):
    return Path(json.loads((home.path / "seen.json").read_text())["path"])


def test_the_palette_typed_ahead_runs_one_command(home, entry):
    with Terminal(TUI) as terminal:
        terminal.expect("$ ./scripts/deploy.sh")
        terminal.send("\x10\x10\x10no retro\r\r")
        terminal.expect("Nothing is pending")
        terminal.send("\x11")
        assert terminal.exit_status() == 0
