"""The one table of keys. It feeds the bindings, the footer, the help and the palette."""

from dataclasses import dataclass

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Key:
    """A line of the help: keys as it shows them, and the main screen's action for each."""

    keys: str
    does: str
    actions: tuple[str, ...] = ()  # none if a widget handles them
    footer: str = ""  # the label there, for the first of the keys
    in_palette: bool = True


KEYMAP = {
    "Decide": [
        Key("r", "Hold a retro in claude", ("retro",), "Retro"),
        Key("d", "Done, with no retro", ("decide",), "Done"),
        Key("l", "Done, with lessons", ("decide('lessons')",)),
        Key("x", "Done, with no new lessons", ("decide('none')",)),
        Key("u", "Undo; in History, restore", ("undo",), "Undo"),
        Key("m", "Mute or unmute this pattern", ("mute",)),
        Key("s", "Queue the sessions that the hook missed", ("add_found",)),
    ],
    "Read": [
        Key(
            "n N", "Next and previous friction point", ("step(1)", "step(-1)"), "Next point", False
        ),
        Key("enter", "The conversation around this point", ("conversation",)),
        Key("f", "Unfold or fold what is not tied to the skill", ("fold",)),
        Key("e", "Edit the skill, at the blamed line", ("edit",), "Edit skill"),
        Key("c", "How the skill has changed since", ("changes",)),
        Key("y", "Copy the evidence as Markdown", ("copy",)),
    ],
    "Find": [
        Key("1 2 3", "Queue, Patterns, History", ("show(0)", "show(1)", "show(2)"), "", False),
        Key("j k g G", "Down, up, top, bottom; tab changes pane"),
        Key(
            "/", "Filter: words, is:, status:, cause:, skill:, phase:, repo:", ("filter",), "Filter"
        ),
        Key("o", "Order by likeliest lesson, or by newest", ("order",)),
        Key("space", "Select; r and d then act on the selection", ("select",), "", False),
        Key("a", "Select all that are shown", ("select_all",)),
        Key("A", "Select those with only noise, or no evidence", ("select_hopeless",)),
        Key("escape", "Clear the selection, then the filter", ("clear",), "", False),
    ],
    "": [
        Key("?", "This help", ("help",), "Help", False),
        Key("q", "Quit", ("app.quit",), "Quit", False),
    ],
}
KEYS = [key for group in KEYMAP.values() for key in group]

_NAMES = {"/": "slash", "?": "question_mark"}


def main_bindings() -> list[BindingType]:
    return in_order(
        ("enter,down,tab", "leave_filter", "To the rows"),
        ("escape", "clear_filter", "Clear"),
        *(
            (_NAMES.get(name, name), action, "" if index else key.footer)
            for key in KEYS
            for index, (name, action) in enumerate(zip(key.keys.split(), key.actions, strict=False))
        ),
    )


def in_order(*bindings: tuple[str, str] | tuple[str, str, str]) -> list[BindingType]:
    """Bindings that act in the order typed, from (keys, action) and a label for the footer.

    An ordinary binding runs after its key has bubbled up from the focused widget, by which time
    the next key has been routed: a quick `/deploy` would reach the list as `d`, done.
    """
    return [
        Binding(keys, action, "".join(label), show=any(label), priority=True)
        for keys, action, *label in bindings
    ]
