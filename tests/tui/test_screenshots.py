"""Each screen and state against `screenshots/`. `make screenshots` writes them anew."""

import os
import re
import shutil
from pathlib import Path

import pytest

from retrofit_watch_tui.demo.home import demo_home
from retrofit_watch_tui.screens.verdict import Verdict
from tests.support.home import ROOT, write
from tests.tui.driving import opened

NOW = 1_798_000_000
FOLDER = ROOT / "screenshots"


def data_dir():
    return Path.home() / ".claude/plugins/data/retrofit-watch-demo"


def empty_queue():
    (data_dir() / "queue.jsonl").unlink()
    shutil.rmtree(Path.home() / ".claude/projects")


def unreadable_transcripts():
    for path in (Path.home() / ".claude/projects").glob("*/*.jsonl"):
        path.unlink()
        path.mkdir()


async def change_theme(app):
    app.theme = "textual-light"


async def ask_verdict(app):
    await app.push_screen(Verdict(app.main.detail.subject.title, 0))


def scene(keys="", size=(80, 24), before=None, after=None):
    return keys.split(), size, before, after


def finding(words):
    return f"slash {' '.join(words)} enter g "


DEPLOY = "j j j"
SCENES = {
    "queue": scene(DEPLOY, (110, 30)),
    "queue-80x24": scene(DEPLOY),
    "queue-light": scene(DEPLOY, after=change_theme),
    "came-back": scene(),
    "skill-changed": scene(finding("alembic")),
    "skill-diff": scene(finding("alembic") + "c"),
    "another-task": scene(finding("refund") + "n"),
    "plugin-copy": scene(finding("STYLE")),
    "noise-unfolded": scene(DEPLOY + " f"),
    "selection": scene("A"),
    "filter-no-match": scene("slash z z"),
    "patterns": scene("2 j", (110, 30)),
    "patterns-decided": scene("2 j d"),
    "history": scene("x d 3"),
    "conversation": scene(DEPLOY + " enter"),
    "verdict": scene(DEPLOY, after=ask_verdict),
    "help": scene("question_mark"),
    "claude-not-found": scene("r"),
    "transcript-gone": scene("G"),
    "transcript-unreadable": scene(before=unreadable_transcripts),
    "empty-queue": scene(before=empty_queue),
    "no-data-directory": scene(before=lambda: shutil.rmtree(data_dir())),
}


@pytest.mark.parametrize("name", SCENES)
def test_the_screenshot_is_current(name):
    keys, size, before, after = SCENES[name]
    with demo_home(NOW) as store:
        if before:
            before()
        with opened(size, claude="claude-code", clock=lambda: NOW, store=store) as user:
            user.main.filter.cursor_blink = False
            user.press(*keys)
            if after:
                user.run(after(user.app))
                user.settle()
            svg = re.sub(r"terminal-\d+", "terminal", user.app.export_screenshot(simplify=True))
    path = FOLDER / f"{name}.svg"
    if os.environ.get("UPDATE_SCREENSHOTS"):
        write(path, svg)
    is_current = path.read_text(encoding="utf-8") == svg
    assert is_current, f"{path.name} differs: run `make screenshots`, and look at the result"


def test_no_screenshot_is_left_over():
    assert {path.stem for path in FOLDER.glob("*.svg")} <= set(SCENES)
