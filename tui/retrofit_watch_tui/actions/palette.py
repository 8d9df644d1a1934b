"""Opens the palette of commands and themes (`ctrl+p`).

Textual's own palette can be closed twice or opened twice by keys typed ahead, and crashes on both.
"""

from textual.screen import Screen

from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.choice import ChoiceDialog
from retrofit_watch_tui.keymap import KEYS

THEME = "Theme"
QUIT = "Quit"


async def open_palette(context: ActionContext, screen: Screen[None]) -> None:
    """List the commands by name, and run the chosen one on `screen`."""
    keys = {key.does: key for key in KEYS if key.actions and (key.in_palette or key.does == QUIT)}

    async def run(name: str) -> None:
        if name == THEME:
            await _choose_theme(context)
        else:
            await screen.run_action(keys[name].actions[0])

    choices = {
        THEME: "Change the colours",
        **{does: f"Key: {key.keys}" for does, key in keys.items()},
    }
    await context.open(ChoiceDialog("Commands", choices, run, narrows=True))


async def _choose_theme(context: ActionContext) -> None:
    themes = sorted(context.app.available_themes.items())
    choices = {name: "dark" if theme.dark else "light" for name, theme in themes}
    await context.open(
        ChoiceDialog(THEME, choices, lambda name: setattr(context.app, "theme", name), narrows=True)
    )
