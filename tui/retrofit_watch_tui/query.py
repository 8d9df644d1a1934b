"""The filter: words that must all match, each anywhere or in one named field."""

from collections.abc import Iterable

from retrofit_watch.evidence.model import Point
from retrofit_watch_tui.item import Item

FIELDS = {"skill": "skills", "phase": "step", "repo": "repo"}


class Query:
    def __init__(self, text: str) -> None:
        self._terms: list[tuple[str, str]] = []
        for word in text.casefold().split():
            field, colon, value = word.partition(":")
            self._terms.append((FIELDS[field], value) if colon and field in FIELDS else ("", word))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def matches(self, item: Item, points: Iterable[Point]) -> bool:
        fields = {name: getattr(item, name).casefold() for name in FIELDS.values()}
        fields[""] = "\n".join([*fields.values(), *(point.summary.casefold() for point in points)])
        return all(word in fields[field] for field, word in self._terms)
