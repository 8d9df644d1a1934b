"""The help screen."""

from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.keymap import KEYMAP
from retrofit_watch_tui.render.text import line


def help_screen() -> Reading:
    block = [
        line(key.does, lead=f"{'' if index else group:8}{key.keys:9}")
        for group, keys in KEYMAP.items()
        for index, key in enumerate(keys)
        if group
    ]
    return Reading("Keys · ctrl+p has these and the themes", [block])
