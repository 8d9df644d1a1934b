"""What the TUI keeps."""

import json
import shutil
import time
from pathlib import Path

import pytest

from retrofit_watch.evidence import collect
from retrofit_watch_tui.store import Store
from tests.support.home import record, write
from tests.tui.driving import opened

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def script(home):
    script = home.failing().bash("TOKEN=hunter2 ./ops/deploy.sh")
    script.say("PROSE: the folder does not exist.").say("PROSE instead of this.")
    script.tool("Agent", error="Agent failed\nPROSE report", prompt="PROSE task")
    home.stop(script.bash("git commit -F - <<E\nPROSE message\nE", "error: no", 1))
    return script


def stored():
    return [path for path in Store().folder.rglob("*") if path.is_file()]


def test_cards_outlive_their_transcript_with_no_prose_and_no_secret(home, script):
    with opened() as user:
        assert "PROSE: the folder does not exist." in user.detail
    for path in [*stored(), *(path for path in home.data.rglob("*") if path.is_file())]:
        assert path.stat().st_mode & 0o777 == 0o600
        assert path.parent.stat().st_mode & 0o777 == 0o700
        assert b"PROSE" not in path.read_bytes()
        assert b"hunter2" not in path.read_bytes()
    with opened() as user:
        assert "PROSE: the folder does not exist." in user.detail

    home.transcript(script).unlink()
    with opened() as user:
        for part in ("From SKILL.md:5", "./ops/deploy.sh", 'said "does not exist"', "were kept"):
            assert part in user.detail
        user.press("y")
        assert "No such file or directory" in user.app.clipboard


def test_a_second_start_reads_only_what_changed(home, monkeypatch):
    scripts = [home.failing("a"), home.failing("b")]
    for script in scripts:
        home.stop(script)
    with opened():
        pass
    home.save(scripts[0].bash("lint", status=1))
    read, of_entry = [], collect.of_entry
    monkeypatch.setattr(collect, "of_entry", lambda e, o: read.append(e.session) or of_entry(e, o))
    with opened():
        assert set(read) == {"a"}


def test_kept_cards_go_four_weeks_after_done_and_never_while_pending(home, script):
    def kept_after(days):
        with opened(clock=lambda: time.time() + days * 86400):
            return len(list((Store().folder / "evidence").iterdir()))

    assert kept_after(0) == kept_after(400) == 1
    (home.path / "elsewhere").mkdir()
    with opened(data_dirs=[str(home.path / "elsewhere")], clock=lambda: time.time() + 9e7):
        pass
    home.run("queue", "--done", home.queued()[0]["id"])
    assert (kept_after(27), kept_after(29)) == (1, 0)


def test_a_newer_format_is_left_alone(home, script):
    with opened() as user:
        user.press("o", "m")
    newer = {path: write(path, '{"format": 2}') for path in stored() if path.suffix == ".json"}
    del newer[Store().folder / "scanned.json"]
    with opened() as user:
        assert "newer retrofit-watch" in user.status
        assert "$ ./scripts/deploy.sh" in user.detail
        user.press("o", "m")
    assert {path.read_text() for path in newer} == {'{"format": 2}'}


def test_damaged_files_are_set_aside(home, script):
    with opened() as user:
        user.press("o", "m")
    for path in stored():
        write(path, json.dumps({"format": 1, "points": 3}))
    with opened() as user:
        user.main.board.refresh(force=True)
        user.press("1")
        assert "decisions.json was damaged" in user.status, "and it stays there to be read"
        assert "$ ./scripts/deploy.sh" in user.detail
    assert (Store().folder / "decisions.damaged").exists()


def test_a_store_that_cannot_be_written_is_reported(home, script):
    with opened(store=Store(write(home.path / "a file", "") / "store")) as user:
        assert "Not a directory" in user.status
        user.press("o", "d")
    assert len(home.done()) == 1


def test_a_store_in_format_1_opens_whole(home):
    shutil.copytree(FORMAT_1, Store().folder)
    home.enqueue(record("kept:1", ts=int(time.time())))
    with opened() as user:
        assert (user.app.theme, user.main.rows.border_title) == ("nord", "Newest first")
        for part in (
            "Came back",
            "$ ./scripts/deploy.sh",
            "./ops/deploy.sh",
            "folded: muted, decided",
        ):
            assert part in user.detail
