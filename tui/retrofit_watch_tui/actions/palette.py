"""`ctrl+p`: the keys by name, and the themes.

Textual's own palette can be closed twice or opened twice by keys typed ahead, and crashes on both.
"""

from textual.screen import Screen

from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.chooser import Chooser
from retrofit_watch_tui.keymap import KEYS

THEME, QUIT = "Theme", "Quit"


async def commands(desk: Desk, screen: Screen[None]) -> None:
    keys = {key.does: key for key in KEYS if key.actions and (key.in_palette or key.does == QUIT)}

    async def run(name: str) -> None:
        await (_themes(desk) if name == THEME else screen.run_action(keys[name].actions[0]))

    choices = {
        THEME: "Change the colours",
        **{does: f"Key: {key.keys}" for does, key in keys.items()},
    }
    await desk.open(Chooser("Commands", choices, run, narrows=True))


async def _themes(desk: Desk) -> None:
    themes = sorted(desk.app.available_themes.items())
    choices = {name: "dark" if theme.dark else "light" for name, theme in themes}
    await desk.open(
        Chooser(THEME, choices, lambda name: setattr(desk.app, "theme", name), narrows=True)
    )
