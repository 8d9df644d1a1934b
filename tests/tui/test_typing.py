"""Keys at random, with no pause, while the index loads."""

import random
import time

import pytest
from textual import events
from textual.geometry import Size

from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.demo.home import demo_home
from retrofit_watch_tui.keymap import KEYS
from tests.support.fuzzing import SCALE
from tests.tui.driving import opened

TYPED = [name for key in KEYS for name in key.keys.split() if name != "q"]
TYPED += [
    "enter",
    "escape",
    "ctrl+p",
    "tab",
    "down",
    "up",
    "pagedown",
    "backspace",
    "[",
    "2",
    "4",
] * 2
NAMES = {"/": "slash", "?": "question_mark", "[": "left_square_bracket"}


@pytest.mark.parametrize("seed", range(2 * SCALE))
def test_any_typing_is_survived(monkeypatch, home, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(ActionContext, "lend_terminal", lambda *_: 0)
    monkeypatch.setenv("EDITOR", "true")

    async def hammer(app):
        app.action_quit = lambda: None  # the palette has it
        for _ in range(150):
            key = rng.choice(TYPED)
            app.post_message(events.Key(NAMES.get(key, key), key if len(key) == 1 else None))
            if rng.random() < 0.05:
                size = Size(rng.choice([1, 20, 80, 160]), rng.choice([1, 8, 24, 50]))
                app.post_message(events.Resize(size, size))
            if rng.random() < 0.2:
                await user.pilot.pause(0)  # so that workers deliver in between

    with (
        demo_home(time.time()) as folder,
        opened(folder=folder, claude="true", settled=False) as user,
    ):
        user.run(hammer(user.app))
        user.settle()
        while user.app.screen is not user.main:
            user.press("escape")
        user.press("escape", "escape", "4")
        assert (user.app.return_code, user.main.tab.name) == (None, "Skills")
