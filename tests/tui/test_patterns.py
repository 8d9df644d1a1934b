"""Deciding by pattern, and the History tab."""

import time

import pytest

from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Outcome
from retrofit_watch_tui import errands
from retrofit_watch_tui.demo.home import demo_home
from retrofit_watch_tui.demo.sessions import UNREAD
from tests.support.home import DEPLOY, commit, write
from tests.tui.driving import opened

ROOT_CAUSES = (
    "./scripts/deploy.sh",
    "No config file 'alembic.ini'",
    "unknown flag: --strict",
    "docs/STYLE.md",
    "'triage' not found",
    "CHANGELOG.md doesn't exist",
)


@pytest.fixture
def three(home):
    home.stop(home.failing("plain"))
    home.stop(home.failing("noisy").tool("Edit", error=UNREAD, file_path="/a"))
    home.stop(home.failing("more").bash("lint", "error: tabs", 1))


def done(home):
    return {entry["session"]: entry["outcome"] for entry in home.done()}


def test_the_demos_38_sessions_are_decided_in_40_keys():
    with demo_home(time.time()) as store, opened(store=store) as user:
        assert len(user.keys) == 38
        shown = ""
        user.press("2")
        while user.keys:
            shown += user.detail
            user.press("d")
        user.press("A", "d")
        assert user.main.board.pending == {}
        assert user.presses <= 40
        assert [cause for cause in ROOT_CAUSES if cause not in shown] == []


def test_deciding_finishes_what_has_nothing_else_and_one_undo_takes_it_back(home, three):
    with opened() as user:
        user.press("2")
        assert [user.main.view.row(key).figures[:2] for key in user.keys] == ["3×", "1×"]
        user.press("l")
        assert user.status.startswith("2 entries done. 1 remains, with another pattern to decide.")
        assert (done(home), len(user.keys)) == ({"plain": "lessons", "noisy": "lessons"}, 1)
        user.press("u")
        assert (done(home), user.main.view.row(user.cursor).figures[:2]) == ({}, "3×")
        user.press("l")
    with opened() as user:
        user.press("2", "x")
        assert done(home)["more"] == "lessons"


def test_one_retro_covers_the_pattern_and_nothing_else(home, three, monkeypatch):
    briefs = []

    def lend_terminal(_self, launch):
        with open(launch.argv[launch.argv.index("--allowedTools") + 1][6:-1]) as brief:
            briefs.append(brief.read())
        return 0

    home.program("claude", "")
    monkeypatch.setattr(errands.Errands, "lend_terminal", lend_terminal)
    with opened() as user:
        user.press("2", "r", "escape")
        assert done(home) == {}
        user.press("r", "x")
        assert done(home) == {"plain": "none", "noisy": "none"}
    assert briefs[0].count("## Session `") == 3
    assert "tabs" not in briefs[0]


def test_a_forks_copy_counts_once(home):
    original = home.failing()
    home.stop(original)
    home.stop(original.fork("fork", original.now).user("go on").bash("lint", "error: tabs", 1))
    with opened() as user:
        user.press("2")
        assert [user.main.view.row(key).figures[:2] for key in user.keys] == ["1×", "1×"]
        user.press("d", "d")
        assert set(done(home)) == {"s1", "fork"}


def test_a_muted_pattern_is_noise_from_then_on_until_unmuted(home, three):
    with opened() as user:
        user.press("2", "m", "A", "d")
        assert set(done(home)) == {"plain", "noisy"}
        user.press("d")
    with opened() as user:
        user.press("2")
        assert "No pending entry has it" in user.detail
    home.stop(home.failing("later"))
    with opened() as user:
        assert "1 folded: muted" in user.detail
        user.press("2", "m", "1")
        assert "$ ./scripts/deploy.sh" in user.detail


def test_history_restores_after_a_restart_and_counts_each_skills_retros(home, three):
    metrics.record(str(home.data), 5, "live", ["deploy", "kit sdd"], Outcome.NONE)
    with opened() as user:
        user.press("l", "d")
    with opened() as user:
        user.press("3")
        assert [user.main.view.row(key).note for key in user.keys] == ["no retro", "lessons"]
        rows = [line.split() for line in user.main.record.text.split("\n")[1:]]
        assert rows == [["deploy", "1", "1", "1"], ["sdd", "0", "1", "0"]]
        user.press("u")
        assert list(done(home).values()) == ["lessons"]
        assert len(home.queued()) == 2


@pytest.mark.parametrize(
    ("key", "change", "came_back"),
    [("l", "text", True), ("l", "script", True), ("l", None, False), ("x", "text", False)],
)
def test_a_lesson_that_returns_after_the_skill_changed_ranks_first(home, key, change, came_back):
    def queue(script, ts):
        home.stop(script)
        entries = home.queued()
        (home.data / "queue.jsonl").unlink()
        home.enqueue(*entries[:-1], {**entries[-1], "ts": ts})

    now = int(time.time())
    skill = home.skill()
    queue(home.failing("first"), now - 900)
    with opened(clock=lambda: now - 800) as user:
        user.press("2", key)
    if change == "script":
        write(skill / "helper.sh", "new")
        commit(home.repo(), "Mend", at=now - 700)
    text = DEPLOY + ("Mind the path." if change == "text" else "")
    missing = "./scripts/deploy.sh: No such file"
    queue(
        home.script("again").skill(skill, text).bash("./scripts/deploy.sh", missing, 127), now - 600
    )
    for name in ("b", "c"):
        queue(home.script(name).skill(skill, "Run `tool sync`.").bash("tool sync", "boom", 1), now)
    with opened() as user:
        assert (user.sessions[0] == "again") == came_back
        user.press("2")
        assert user.detail.startswith("Came back") == came_back
