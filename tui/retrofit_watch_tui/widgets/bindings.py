"""Key bindings that take effect in the order typed."""

from textual.binding import Binding, BindingType


def in_order(*bindings: tuple[str, str] | tuple[str, str, str]) -> list[BindingType]:
    """From (keys, action), with a label for those that the footer shows.

    An ordinary binding runs after its key has bubbled up from the focused widget, by which time
    the next key has been routed: a quick `/deploy` would reach the list as `d`, done.
    """
    return [
        Binding(keys, action, "".join(label), show=bool(label), priority=True)
        for keys, action, *label in bindings
    ]
