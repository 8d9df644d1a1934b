"""The TUI in a real pty."""

import os
import re
import shlex
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import compare, report
from tests.support.terminal import Terminal

TUI = [sys.executable, "-c", "import retrofit_watch_tui.cli as cli; cli.main()", "--data-dir"]
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("painted")
Empty().run()
"""
FIRST_ROW = b"ir:test-mac"
KEYS_A_RUN = 30
# It answers in half a second, many times sooner than a model does.
ANSWER = '{"structured_output": {"findings": [], "mends": []}, "total_cost_usd": 0.001}'
STAND_IN = shlex.join(["sh", "-c", 'cat >/dev/null; sleep 0.5; echo "$0"', ANSWER])


def run() -> None:
    many = inputs.data_dir(10_000, inputs.sessions())
    first_rows = partial(_start, [*TUI, many], FIRST_ROW, True)
    empty = partial(_start, [sys.executable, "-c", EMPTY_APP], b"painted", False)
    compare("first rows of 10,000 / an empty Textual app", first_rows, empty, 20, 1.5)
    ready = partial(_start, [*TUI, many], b"Help", True)
    compare("  until it takes keys / an empty Textual app", ready, empty, 9, None)
    shared = partial(_start, [*TUI, inputs.of_one_session(10_000)], FIRST_ROW, True)
    compare("  of one session / of 10,000 sessions", shared, first_rows, 9, 1.1)

    pending = KEYS_A_RUN + 10
    with _settled(pending, 50_000) as long, _settled(pending, 50) as short:
        finish = [partial(_finish, each, iter(range(pending)[::-1])) for each in (long, short)]
        compare("d with 50,000 done / with 50", finish[0], finish[1], KEYS_A_RUN - 1, 2)

    rounds = [_key_latencies() for _ in range(3)]
    p95 = {
        state: statistics.quantiles([e for each in rounds for e in each[state]], n=20)[-1] * 1000
        for state in rounds[0]
    }
    for state in ("indexing", "reviewing"):
        detail = f"{p95[state]:.1f} ms / {p95['idle']:.1f} ms, {len(rounds) * KEYS_A_RUN} keys each"
        report(f"key to paint, p95, {state} / idle", p95[state] / p95["idle"], 1.3, detail)

    report("an idle screen on 5,000 sessions, of a core", idle_share(), 2, unit="%")


def idle_share() -> float:
    """Return the percent of a core that the TUI uses in a minute with no keys, on Linux."""
    home = inputs.short_sessions(5000)
    shutil.rmtree(home / ".claude/retrofit-watch", ignore_errors=True)  # another group's index
    env = {**os.environ, "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    with Terminal([*TUI, home / "data"], env) as terminal:

        def cpu_seconds() -> float:
            fields = Path(f"/proc/{terminal.process.pid}/stat").read_text().split()
            return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

        _wait_for(terminal, rb"\d/5000 read")
        terminal.until(lambda: "/5000 read" in terminal.text)
        terminal.until(lambda: "/5000 read" not in terminal.text, patience=300)
        terminal.pump(30)
        before = cpu_seconds()
        terminal.pump(60)
        return 100 * (cpu_seconds() - before) / 60


def _forget() -> None:
    for store in list(Path.home().glob("*/retrofit-watch")):
        shutil.rmtree(store)


def _wait_for(terminal: Terminal, pattern: bytes) -> None:
    recent = b""
    while not re.search(pattern, recent):
        chunk = terminal.read(120)
        if not chunk:
            raise SystemExit(f"the screen never showed {pattern!r}")
        recent = recent[-200:] + chunk


def _start(argv: list[object], pattern: bytes, from_scratch: bool) -> float:
    if from_scratch:
        _forget()
    started = time.perf_counter()
    with Terminal(argv) as terminal:
        _wait_for(terminal, pattern)
        return time.perf_counter() - started


def _settled(pending: int, done: int) -> Terminal:
    folder = inputs.with_done(pending, done)
    terminal = Terminal([*TUI, folder], {**os.environ, "CLAUDE_CONFIG_DIR": str(folder)})
    terminal.expect("What happened")
    terminal.pump(20)
    return terminal


def _finish(terminal: Terminal, left: Iterator[int]) -> float:
    """Until the top bar has the new count."""
    started = time.perf_counter()
    terminal.send("d")
    _wait_for(terminal, b"Queue %d " % next(left))
    seconds = time.perf_counter() - started
    terminal.pump(1)
    return seconds


def _key_latencies() -> dict[str, list[float]]:
    """Keys 120 ms apart: while the index of 600 MB is built, after that, and during a review."""
    _forget()
    queue, config = inputs.data_dir(40, [inputs.irrlicht()]), inputs.history(1000) / ".claude"
    shutil.rmtree(config / "retrofit-watch", ignore_errors=True)
    env = {**os.environ, "CLAUDE_CONFIG_DIR": str(config)}
    with Terminal([*TUI, queue, "--claude", STAND_IN], env) as terminal:

        def keys() -> list[float]:
            return [_press(terminal, "jk"[number % 2]) for number in range(KEYS_A_RUN)]

        _wait_for(terminal, rb"\d/1000 read")
        times = {"indexing": keys()}
        if b"hook missed" in terminal.raw:
            raise SystemExit("the loading ended before the keys did: use larger inputs")
        _wait_for(terminal, b"hook missed")
        times["idle"] = keys()
        terminal.send("V")
        _wait_for(terminal, b"Show what is sent")
        terminal.send("\r")
        _wait_for(terminal, b"reviewed 1 of")
        times["reviewing"] = keys()
        _wait_for(terminal, rb"reviewed \d+ of")  # so it was still going on
        return times


def _press(terminal: Terminal, key: str) -> float:
    """Until the cursor's bar is drawn on its new row: the second for `j`, the first for `k`."""
    started = time.perf_counter()
    terminal.send(key)
    _wait_for(
        terminal,
        rb"\x1b\[%d;[12]H(?:\x1b\[[\d;]*m|%s)*%s"
        % (5 if key == "j" else 3, "│".encode(), "▌".encode()),
    )
    seconds = time.perf_counter() - started
    while (left := started + 0.12 - time.perf_counter()) > 0:
        terminal.raw += terminal.read(left)
    return seconds
