"""The footer: the keys that work at this moment, as many as there is room for."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.keymap import FooterKey


class KeyBar(Static):
    """A line of keys with clickable labels."""

    _markup = ""

    def __init__(self, keys: Sequence[FooterKey] = ()) -> None:
        super().__init__()
        self._keys = keys
        self._always: list[FooterKey] = []

    def show(self, keys: Sequence[FooterKey], always: Sequence[FooterKey] = ()) -> None:
        """Show as many of `keys` as fit, followed by all of `always`."""
        self._keys = keys
        self._always = list(always)
        self.on_resize()

    def on_resize(self) -> None:
        shown = [*self._keys, *self._always]
        while len(shown) > len(self._always) and sum(map(_width, shown)) > self.size.width:
            del shown[-1 - len(self._always)]
        markup = "".join(map(_key_markup, shown))
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)


def _width(key: FooterKey) -> int:
    return len(key.key) + len(key.label) + 3


def _key_markup(key: FooterKey) -> str:
    action = key.action if key.action.startswith("app.") else f"screen.{key.action}"
    return f" [bold $text-accent]{key.key}[/] [@click={action}]{key.label}[/] "
