"""The keys, as the help screen and the command palette describe them."""

from retrofit_watch_tui import render
from retrofit_watch_tui.screens.reading import Reading

# (keys, what they do, the action that the palette offers for it)
KEYS = {
    "Decide": [
        ("r", "Hold a retro in claude", "retro"),
        ("d", "Done, with no retro", "decide"),
        ("l", "Done, with lessons", "decide('lessons')"),
        ("x", "Done, with no new lessons", "decide('none')"),
        ("u", "Undo; in History, restore", "undo"),
        ("m", "Mute or unmute this pattern", "mute"),
        ("s", "Queue the sessions that the hook missed", "add_found"),
    ],
    "Read": [
        ("n N", "Next and previous friction point", ""),
        ("enter", "The conversation around this point", "conversation"),
        ("f", "Unfold or fold the noise", "fold"),
        ("e", "Edit the skill, at the blamed line", "edit"),
        ("c", "How the skill has changed since", "changes"),
        ("y", "Copy the evidence as Markdown", "copy"),
    ],
    "Find": [
        ("1 2 3", "Queue, Patterns, History", ""),
        ("j k g G", "Down, up, top, bottom; tab changes pane", ""),
        ("/", "Filter by words, skill:, phase: or repo:", "filter"),
        ("o", "Order by likeliest lesson, or by newest", "order"),
        ("space", "Select; r and d then act on the selection", ""),
        ("a", "Select all that are shown", "select_all"),
        ("A", "Select those with only noise, or no evidence", "select_hopeless"),
        ("escape", "Clear the selection, then the filter", ""),
    ],
}


def help_screen() -> Reading:
    block = [
        render.line(does, lead=f"{'' if index else group:8}{keys:9}")
        for group, rows in KEYS.items()
        for index, (keys, does, _) in enumerate(rows)
    ]
    return Reading("Keys · ctrl+p has these and the themes", [block])
