"""The keys."""

from retrofit_watch_tui import render
from retrofit_watch_tui.screens.reading import Reading

KEYS = {
    "Move": [
        ("j k ↓ ↑", "down and up; g and G go to the ends"),
        ("tab", "the other pane"),
        ("/", "filter; escape clears it"),
    ],
    "Read": [
        ("n N", "next and previous friction point"),
        ("enter", "the conversation around this point"),
        ("y", "copy the evidence as Markdown"),
    ],
    "Decide": [
        ("r", "hold a retro in claude"),
        ("d", "done"),
        ("u", "undo"),
    ],
}


def help_screen() -> Reading:
    blocks = [
        [render.line(group, "bold"), *(render.line(does, lead=f"  {key:9}") for key, does in keys)]
        for group, keys in KEYS.items()
    ]
    return Reading("Keys · ctrl+p opens the command palette · q quits", blocks)
