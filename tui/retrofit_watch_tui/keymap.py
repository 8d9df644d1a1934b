"""The one table of keys. It feeds the bindings, the footer, the help and the palette."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from textual.binding import Binding, BindingType


@dataclass(frozen=True)
class KeyDefinition:
    """One line of the help, with the main screen's action for each key that it names."""

    keys: str  # the keys' names, separated by spaces
    does: str  # the description in the help and the palette
    actions: tuple[str, ...] = ()  # an action for each key; empty if a widget handles the keys
    footer: str = ""  # the footer's label for the first key
    in_palette: bool = True


class FooterKey(NamedTuple):
    """A key as a footer shows it, with the action that a click on its label runs."""

    key: str
    label: str
    action: str


KEYMAP = {
    "Decide": [
        KeyDefinition("r", "Hold a retro: talk it through with claude", ("retro",), "Retro"),
        KeyDefinition("d", "Done, with no retro", ("decide",), "Done"),
        KeyDefinition("l", "Done, with lessons", ("decide('lessons')",), "Lesson"),
        KeyDefinition("x", "Done, with no new lessons", ("decide('none')",)),
        KeyDefinition("m", "Mute or unmute this pattern", ("mute",), "Mute"),
        KeyDefinition("t", "Write a note", ("note",), "Note"),
        KeyDefinition("u", "Undo; in History, restore", ("undo",), "Undo"),
    ],
    "Mend": [
        KeyDefinition("p", "Mend the skill: read the diff, then apply it", ("mend",), "Mend"),
        KeyDefinition("F", "File a finding in the kit's TODO.md", ("file",), "File in TODO.md"),
        KeyDefinition("e", "Edit the skill, at that line", ("edit",), "Edit"),
        KeyDefinition("c", "How the skill has changed since", ("changes",), "Changes"),
        KeyDefinition("R", "Reopen the retro held on this", ("resume",), "Reopen"),
        KeyDefinition("Y", "Copy a report for the skill's author", ("report",), "Report"),
        KeyDefinition("w", "Watch this skill", ("watch",), "Watch"),
        KeyDefinition(
            "s", "Queue the failing sessions that were missed", ("add_found",), "Queue missed"
        ),
    ],
    "Read": [
        KeyDefinition(
            "v", "Have claude review this for lessons; or stop it", ("review",), "Review"
        ),
        KeyDefinition("V", "Have claude review all that is waiting", ("review_all",), "Review all"),
        KeyDefinition(
            "n N", "Next and previous card, or step", ("step(1)", "step(-1)"), "Next", False
        ),
        KeyDefinition(
            "enter", "Read the conversation; on a step, open its pattern", ("open",), "Open"
        ),
        KeyDefinition("f", "Show or hide what is folded away", ("fold",), "Fold"),
        KeyDefinition("y", "Copy the evidence as Markdown", ("copy",)),
    ],
    "Find": [
        KeyDefinition(
            "1 2 3 4",
            "Queue, Patterns, History, Skills",
            tuple(f"show({n})" for n in range(4)),
            "",
            False,
        ),
        KeyDefinition("j k g G", "Down, up, top, bottom; tab changes pane"),
        KeyDefinition(
            "/",
            "Filter: words, is:, status:, cause:, skill:, phase:, mission:, repo:",
            ("filter",),
            "Filter",
        ),
        KeyDefinition("o", "Change the order of Queue or Skills", ("order",), "Order"),
        KeyDefinition("space", "Select; r and d then act on the selection", ("select",), "", False),
        KeyDefinition("a", "Select all that are shown", ("select_all",)),
        KeyDefinition("A", "Select what has no lesson, is filed, or holds", ("select_settled",)),
        KeyDefinition("escape", "Clear the selection, then the filter", ("clear",), "Clear", False),
    ],
    "": [
        KeyDefinition("ctrl+p", "Commands and themes", ("palette",), "", False),
        KeyDefinition("?", "This help", ("help",), "Help", False),
        KeyDefinition("q", "Quit", ("quit",), "Quit", False),
    ],
}
KEYS = [key for group in KEYMAP.values() for key in group]

_TEXTUAL_KEY_NAMES = {"/": "slash", "?": "question_mark"}


def main_bindings() -> list[BindingType]:
    """Return the main screen's bindings: the filter's keys first, then those of `KEYMAP`."""
    pairs = [("enter,down,tab", "leave_filter"), ("escape", "clear_filter")]
    for key in KEYS:
        for name, action in zip(key.keys.split(), key.actions, strict=False):
            pairs.append((_TEXTUAL_KEY_NAMES.get(name, name), action))
    return priority_bindings(*pairs)


def footer_keys(names: Iterable[str]) -> list[FooterKey]:
    """Return the footer's item for each of the named keys."""
    by_name = {key.keys.split()[0]: key for key in KEYS}
    return [
        FooterKey(name.replace("escape", "esc"), by_name[name].footer, by_name[name].actions[0])
        for name in names
    ]


def priority_bindings(*bindings: tuple[str, str]) -> list[BindingType]:
    """Turn (keys, action) pairs into bindings that act in the order typed.

    An ordinary binding runs after its key has bubbled up from the focused widget, by which time
    the next key has been routed: a quick `/deploy` would reach the list as `d`, done.
    """
    return [Binding(keys, action, show=False, priority=True) for keys, action in bindings]
