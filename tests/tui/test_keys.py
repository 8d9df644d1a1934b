"""The keys: moving, finding, selecting and reading."""

import json
import os
import shutil
import string
import time

import pytest
from textual.events import Key
from textual.keys import _character_to_key

from retrofit_watch.system.lock import locked
from retrofit_watch_tui import app
from retrofit_watch_tui.demo.sessions import UNREAD
from tests.support.home import record, write
from tests.tui.driving import opened


@pytest.fixture
def four(home):
    """One entry of each rank, the likeliest lesson the oldest. Returns their sessions' names."""

    def start(name):
        return home.script(name).user("go").skill(home.skill(), "Run ./scripts/deploy.sh.")

    home.queue(home.failing("blamed"))
    home.queue(start("fixed").bash("tool sync", "boom", 1).bash("tool sync --all"))
    home.stop(
        start("real").bash("lint", "error: tabs", 1).bash("ls"),
        {"GIT_REFLOG_ACTION": "sdd:QA:1a2b3c4d"},
    )
    home.stop(start("noise").tool("Edit", error=UNREAD, file_path="/a"))
    return ["blamed", "fixed", "real", "noise"]


def test_the_likeliest_lesson_comes_first_and_the_cursor_stays_put(four):
    with opened() as user:
        assert user.sessions == four
        assert user.cursor.startswith("noise:")
        user.press("o")
        assert user.sessions == four[::-1]
    with opened() as user:
        assert user.sessions == four[::-1]


def test_done_moves_on_and_undo_comes_back(home, four):
    with opened() as user:
        user.press("g", "j", "d")
        assert (user.sessions, user.cursor[:4]) == (["blamed", "real", "noise"], "real")
        user.press("l", "x")
        assert [(e["session"], e["outcome"]) for e in home.done()] == [
            ("fixed", None),
            ("real", "lessons"),
            ("noise", "none"),
        ]
        user.press("u", "u", "u")
        assert (user.sessions, user.cursor[:5], home.done()) == (four, "fixed", [])
        user.press("u")
        assert user.status.startswith("Nothing to undo")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("TABS", ["real"]),
        ("phase:qa", ["real"]),
        ("skill:dep repo:proj boom", ["fixed"]),
        ("skill:proj", []),
    ],
)
def test_the_filter(home, four, text, found):
    with opened() as user:
        user.press("slash")
        user.main.filter.value = text
        user.press("enter")
        assert user.sessions == found
        user.press("escape")
        assert user.sessions == four
    assert home.done() == []


def test_a_worktree_of_the_client_goes_by_its_projects_name(home):
    repos = {"a:1": "/code/shop/.claude/worktrees/109", "b:1": "/code/109"}
    home.enqueue(*(record(id_, repo=repo) for id_, repo in repos.items()))
    with opened() as user:
        user.press("slash", *"repo:shop", "enter")
        assert user.sessions == ["a"]
        assert user.main.tab.row(user.cursor).where.endswith("shop/109")


def test_every_printable_key_is_text_in_the_filter(four):
    typed = string.printable.strip()
    with opened() as user:
        user.press("slash")
        for character in typed:  # at once: the pilot would wait after each
            user.app.post_message(Key(_character_to_key(character), character))
        user.until(lambda: len(user.main.filter.value) >= len(typed))
        assert user.main.filter.value == typed


def test_escape_in_the_filter_clears_it_and_keeps_the_selection(four):
    with opened() as user:
        user.press("space", "slash", "z", "escape")
        assert (user.sessions, len(user.main.tab.selected)) == (four, 1)
        user.press("escape")
        assert not user.main.tab.selected


def test_selection(home, four):
    home.enqueue(record("gone:1"), record("unreadable:1", transcript=str(home.path)))
    with opened() as user:
        user.press("A", "d")
        assert {entry["session"] for entry in home.done()} == {"noise", "gone"}
        user.press("u", "g", "space", "space", "d")
        assert {entry["session"] for entry in home.done()} == {"blamed", "fixed"}
        user.press("u", "slash", *"qa", "enter", "a", "d")
        assert [entry["session"] for entry in home.done()] == ["real"]


def test_the_conversation_shortens_paths_inside_the_sessions_folder(home):
    script = home.failing()
    home.queue(script.tool("Read", file_path=f"{script.cwd}/src/app.py"))
    with opened() as user:
        user.press("enter")
        assert "file_path: src/app.py" in user.dialog


def test_n_steps_through_the_points_then_the_noise_and_enter_shows_the_conversation(home):
    home.queue(
        home.failing().tool("Edit", error=UNREAD, file_path="/a").say("Hm.").bash("b", "x", 2)
    )
    with opened() as user:
        assert "+ 1 folded: edit before read" in user.detail
        seen = []
        for key in "nnnN":
            user.press(key)
            seen.append(user.main.cards_pane.view.card.input)
        assert seen == ["b", "/a", "./scripts/deploy.sh", "/a"]
        user.press("enter")
        text = user.dialog
        for part in ("User  line 1\n  deploy it", "file_path: /a", "Claude  line 9\n  Hm."):
            assert part in text
        assert "{" not in text
        user.press("escape", "y")
        assert "```text\n./scripts/deploy.sh\n```" in user.app.clipboard


def test_the_mouse(four):
    with opened() as user:
        user.run(user.pilot.click("RowList", offset=(5, 3)))
        assert user.cursor.startswith("fixed:")
        user.run(user.pilot.click("TopBar", offset=(30, 0)))
        assert user.main.tab.name == "Patterns"


def test_others_changes_show_with_the_cursor_and_selection_kept(home, four):
    with opened() as user:
        user.press("g", "j", "space")
        cursor, selected = user.cursor, set(user.main.tab.selected)
        home.queue(home.failing("new"))
        home.run("queue", "--done", user.keys[0])
        user.until(lambda: user.sessions == ["new", "fixed", "real", "noise"])
        assert (user.cursor, user.main.tab.selected) == (cursor, selected)
        shutil.rmtree(home.data)
        user.until(lambda: "There is no data directory" in user.detail)
        user.press(*"drunecyms", "enter", "space")
        assert not home.data.exists()


def test_bad_lines_are_counted_on_screen(home):
    script = home.failing()
    home.queue(script)
    for path in (home.transcript(script), home.data / "queue.jsonl"):
        write(path, path.read_bytes() + b"{broken\n")
    with opened() as user:
        assert "Skipped 1 unreadable line (queue.jsonl:2" in user.status
        assert "Skipped 1 unreadable line of the transcript" in user.detail


def test_a_held_lock_is_reported_and_nothing_is_lost(home, four, monkeypatch):
    monkeypatch.setattr(app, "PATIENCE_SECONDS", 0.01)
    with opened() as user, locked(str(home.data / "queue.lock"), 1):
        user.press("d")
        assert "held the lock" in user.status
        assert user.sessions == four


def test_there_is_no_retro_without_evidence(home):
    home.program("claude", "")
    home.enqueue(record("gone:1"))
    with opened() as user:
        user.press("r")
        assert user.status.startswith("There is no evidence")


def test_a_transcript_about_to_expire_is_flagged(home):
    script = home.failing()
    home.queue(script)
    write(home.cfg / "settings.json", json.dumps({"cleanupPeriodDays": 10}))
    for age, flag in ((2, ""), (8.5, "expires in 2d")):
        os.utime(home.transcript(script), (time.time() - age * 86400,) * 2)
        with opened() as user:
            assert user.main.tab.row(user.cursor).flag == flag


def test_scan_offers_what_it_finds_with_one_key(home):
    home.data.mkdir(parents=True)
    home.save(home.failing())
    with opened() as user:
        assert user.status.startswith("Found 1 session that the hook missed")
        assert home.queued() == []
        user.press("s")
        assert "$ ./scripts/deploy.sh" in user.detail
    with opened() as user:
        assert (user.status, len(home.queued())) == ("", 1)


def test_the_theme_is_remembered_and_the_palette_runs_our_actions(home, four):
    with opened() as user:
        user.press("ctrl+p", *"lessons")
        user.press("enter")
        assert list(home.outcomes().values()) == ["lessons"]
        user.press("ctrl+p", "enter", *"nord", "enter")
    with opened() as user:
        assert user.app.theme == "nord"
