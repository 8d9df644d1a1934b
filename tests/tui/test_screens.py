"""Each screen and state, on the demo. `make screenshots` draws them anew."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from retrofit_watch.system import paths
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.app import RetrofitWatch
from retrofit_watch_tui.demo import fake_claude
from retrofit_watch_tui.demo.home import demo_home
from retrofit_watch_tui.demo.sessions import LESSON
from retrofit_watch_tui.dialogs import retro_verdict
from retrofit_watch_tui.external.model_settings import ModelSettings
from retrofit_watch_tui.widgets.text_field import TextField
from tests.support.home import ROOT
from tests.tui.driving import settle

NOW = 1_798_000_000
SNAPSHOTS = Path(__file__).with_name("__snapshots__") / "test_screens"


@pytest.fixture(scope="module")
def built_demo(tmp_path_factory):
    """Built once, since that takes longer than a scene. Its files name its own path."""
    with demo_home(NOW) as folder:
        Triage(clock=lambda: NOW).update()
        environment, built = dict(os.environ), Path.home()
        copy = shutil.copytree(built, tmp_path_factory.mktemp("demo") / "home")
    yield environment, copy, built, folder
    shutil.rmtree(built, ignore_errors=True)


@pytest.fixture
def demo(built_demo, home):
    environment, copy, built, folder = built_demo
    shutil.rmtree(built, ignore_errors=True)
    shutil.copytree(copy, built)
    with mock.patch.dict(os.environ, {name: environment[name] for name in ("HOME", "PATH")}):
        yield folder


def data_dir():
    return Path.home() / ".claude/plugins/data/retrofit-watch-demo"


def empty_queue():
    (data_dir() / "queue.jsonl").unlink()
    shutil.rmtree(Path.home() / ".claude/projects")
    shutil.rmtree(paths.store_dir())


def unreadable_transcripts():
    shutil.rmtree(paths.store_dir())
    for path in (Path.home() / ".claude/projects").glob("*/*.jsonl"):
        path.unlink()
        path.mkdir()


def unusable_store():
    shutil.rmtree(paths.store_dir())
    Path(paths.store_files()[0]).mkdir(parents=True)


def light(app):
    app.theme = "textual-light"


def verdict(app):
    app.push_screen(
        retro_verdict.verdict_dialog(
            app.main.cards_pane.details.title, 0, [LESSON], lambda _key: None
        )
    )


@dataclass
class Scene:
    keys: str = ""
    find: str = ""  # typed in the filter first
    size: tuple = (80, 24)
    before: object = None
    after: object = None


DEPLOY = "g j j j"
SCENES = {
    "queue": Scene(DEPLOY, size=(110, 30)),
    "queue-80x24": Scene(DEPLOY),
    "skill-diff": Scene("g c", "alembic"),
    "another-task": Scene("g n", "refund"),
    "noise-unfolded": Scene(DEPLOY + " f"),
    "selection": Scene("A"),
    "patterns": Scene("2 j", size=(110, 30)),
    "patterns-muted": Scene("2 j m G"),
    "holding": Scene("2 j j j j j j j j j", size=(110, 30)),
    "old-copy": Scene("2", "STYLE"),
    "diff": Scene("2 j p"),
    "ask-for-an-edit": Scene("2 p", "open-pr"),
    "drafted-diff": Scene("2 p enter", "open-pr"),
    "skills": Scene("4 j", size=(110, 30)),
    "skills-80x24": Scene("4"),
    "skills-light": Scene("4 j j j", size=(160, 50), after=light),
    "never-ran": Scene("4 G k k"),
    "follow-up": Scene("2", "gaps"),
    "diff-light": Scene("2 j p", size=(160, 50), after=light),
    "watch": Scene("4 G w"),
    "note": Scene("2 t"),
    "review": Scene("g v"),
    "finding": Scene("2", "merged", size=(110, 30)),
    "phases": Scene("s g j", "mission:2026", size=(110, 30)),
    "phases-80x24": Scene("s g j", "mission:2026"),
    "file-a-finding": Scene("2 F", "SPEC_DIR"),
    "retries": Scene("2", "gate of QA"),
    "palette": Scene("ctrl+p"),
    "history": Scene("g x d 3"),
    "conversation": Scene(DEPLOY + " enter"),
    "verdict": Scene(DEPLOY, after=verdict),
    "help": Scene("question_mark"),
    "claude-not-found": Scene("g r"),
    "transcript-gone": Scene("G"),
    "transcript-unreadable": Scene("g", before=unreadable_transcripts),
    "store-unusable": Scene(find="ticket billing", before=unusable_store),
    "empty-queue": Scene(before=empty_queue),
    "no-data-directory": Scene(before=lambda: shutil.rmtree(data_dir())),
}


@pytest.mark.parametrize("name", SCENES)
def test_scene(snap_compare, demo, name, monkeypatch):
    monkeypatch.setattr(TextField, "_toggle_cursor", lambda _: None)  # or it would blink
    scene = SCENES[name]
    if scene.before:
        scene.before()
    app = RetrofitWatch(
        None, demo, "claude-code", lambda: NOW, ModelSettings(fake_claude.COMMAND, is_made_up=True)
    )

    async def play(pilot):
        await settle(pilot)
        if scene.find:
            app.main.filter.value, app.main.filter.display = scene.find, True
            await settle(pilot)
        for key in scene.keys.split():
            await pilot.press(key)
            await settle(pilot)
        if scene.after:
            scene.after(app)
            await settle(pilot)

    assert snap_compare(app, terminal_size=scene.size, run_before=play)


def test_the_manuals_pictures_are_scenes_as_they_stand():
    pictures = sorted((ROOT / "screenshots").glob("*.svg"))
    assert pictures
    for picture in pictures:
        scene = SNAPSHOTS / f"test_scene[{picture.stem}].svg"
        assert picture.read_bytes() == scene.read_bytes(), "run `make screenshots`"


@pytest.mark.parametrize("name", SCENES)
def test_no_scene_has_a_word_that_needs_a_glossary(name):
    picture = (SNAPSHOTS / f"test_scene[{name}].svg").read_text()
    shown = " ".join(re.findall(r">([^<>]+)</text>", picture))
    assert shown
    assert not re.findall(r"(?i)(?<!is:)\b(?:tied|near|far|points?|hints?|friction)\b", shown)
