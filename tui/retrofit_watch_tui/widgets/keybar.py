"""The footer: the keys that work at this moment, as many as there is room for."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from retrofit_watch_tui.keymap import Offer


class KeyBar(Static):
    _markup = ""

    def __init__(self, offers: Sequence[Offer] = ()) -> None:
        super().__init__()
        self._offers, self._always = offers, list[Offer]()

    def show(self, offers: Sequence[Offer], always: Sequence[Offer] = ()) -> None:
        self._offers, self._always = offers, list(always)
        self.on_resize()

    def on_resize(self) -> None:
        shown = [*self._offers, *self._always]
        while len(shown) > len(self._always) and sum(map(_width, shown)) > self.size.width:
            del shown[-1 - len(self._always)]
        markup = "".join(map(_item, shown))
        if markup != self._markup:
            self._markup = markup
            self.update(Content.from_markup(markup), layout=False)


def _width(offer: Offer) -> int:
    return len(offer.key) + len(offer.label) + 3


def _item(offer: Offer) -> str:
    action = offer.action if offer.action.startswith("app.") else f"screen.{offer.action}"
    return f" [bold $text-accent]{offer.key}[/] [@click={action}]{offer.label}[/] "
