"""The help screen."""

from retrofit_watch_tui.dialogs.text_view import TextViewDialog
from retrofit_watch_tui.keymap import KEYMAP
from retrofit_watch_tui.render.text import line


def help_screen() -> TextViewDialog:
    """Build the dialog that lists the keys by group."""
    block = []
    for group, keys in KEYMAP.items():
        if not group:
            continue
        for index, key in enumerate(keys):
            group_label = group if index == 0 else ""
            block.append(line(key.does, lead=f"{group_label:8}{key.keys:9}"))
    return TextViewDialog("Keys · ctrl+p has these and the themes", [block])
