"""The one table of keys. It feeds the bindings, the footer, the help and the palette."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class Key:
    """A line of the help: keys as it shows them, and the main screen's action for each."""

    keys: str
    does: str
    actions: tuple[str, ...] = ()  # none if a widget handles them
    footer: str = ""  # the label there, for the first of the keys
    in_palette: bool = True


class Offer(NamedTuple):
    """An item of a footer."""

    key: str
    label: str
    action: str


KEYMAP = {
    "Decide": [
        Key("r", "Hold a retro: talk it through with claude", ("retro",), "Retro"),
        Key("d", "Done, with no retro", ("decide",), "Done"),
        Key("l", "Done, with lessons", ("decide('lessons')",), "Lesson"),
        Key("x", "Done, with no new lessons", ("decide('none')",)),
        Key("m", "Mute or unmute this pattern", ("mute",), "Mute"),
        Key("t", "Write a note", ("note",), "Note"),
        Key("u", "Undo; in History, restore", ("undo",), "Undo"),
    ],
    "Mend": [
        Key("p", "Mend the skill: read the diff, then apply it", ("mend",), "Mend"),
        Key("F", "File a finding in the kit's TODO.md", ("file",), "File in TODO.md"),
        Key("e", "Edit the skill, at that line", ("edit",), "Edit"),
        Key("c", "How the skill has changed since", ("changes",), "Changes"),
        Key("R", "Reopen the retro held on this", ("resume",), "Reopen"),
        Key("Y", "Copy a report for the skill's author", ("report",), "Report"),
        Key("w", "Watch this skill", ("watch",), "Watch"),
        Key("s", "Queue the failing sessions that were missed", ("add_found",), "Queue missed"),
    ],
    "Read": [
        Key("v", "Have claude review this for lessons; or stop it", ("review",), "Review"),
        Key("V", "Have claude review all that is waiting", ("review_all",), "Review all"),
        Key("n N", "Next and previous card, or step", ("step(1)", "step(-1)"), "Next", False),
        Key("enter", "Read the conversation; on a step, open its pattern", ("open",), "Open"),
        Key("f", "Show or hide what is folded away", ("fold",), "Fold"),
        Key("y", "Copy the evidence as Markdown", ("copy",)),
    ],
    "Find": [
        Key(
            "1 2 3 4",
            "Queue, Patterns, History, Skills",
            tuple(f"show({n})" for n in range(4)),
            "",
            False,
        ),
        Key("j k g G", "Down, up, top, bottom; tab changes pane"),
        Key(
            "/",
            "Filter: words, is:, status:, cause:, skill:, phase:, mission:, repo:",
            ("filter",),
            "Filter",
        ),
        Key("o", "Change the order of Queue or Skills", ("order",), "Order"),
        Key("space", "Select; r and d then act on the selection", ("select",), "", False),
        Key("a", "Select all that are shown", ("select_all",)),
        Key("A", "Select what has no lesson, is filed, or holds", ("select_settled",)),
        Key("escape", "Clear the selection, then the filter", ("clear",), "Clear", False),
    ],
    "": [
        Key("ctrl+p", "Commands and themes", ("palette",), "", False),
        Key("?", "This help", ("help",), "Help", False),
        Key("q", "Quit", ("quit",), "Quit", False),
    ],
}
KEYS = [key for group in KEYMAP.values() for key in group]

_NAMES = {"/": "slash", "?": "question_mark"}


def main_bindings() -> list[BindingType]:
    return in_order(
        ("enter,down,tab", "leave_filter"),
        ("escape", "clear_filter"),
        *(
            (_NAMES.get(name, name), action)
            for key in KEYS
            for name, action in zip(key.keys.split(), key.actions, strict=False)
        ),
    )


def offers(names: Iterable[str]) -> list[Offer]:
    """The footer's items for these keys."""
    by_name = {key.keys.split()[0]: key for key in KEYS}
    return [
        Offer(name.replace("escape", "esc"), by_name[name].footer, by_name[name].actions[0])
        for name in names
    ]


def in_order(*bindings: tuple[str, str]) -> list[BindingType]:
    """Bindings that act in the order typed, from (keys, action).

    An ordinary binding runs after its key has bubbled up from the focused widget, by which time
    the next key has been routed: a quick `/deploy` would reach the list as `d`, done.
    """
    return [Binding(keys, action, show=False, priority=True) for keys, action in bindings]
