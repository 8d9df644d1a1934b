"""The filter: words that must all match, each anywhere or in one named field."""

from collections.abc import Iterable

from retrofit_watch.queue.entry import Entry
from retrofit_watch.triage.model import Sighting
from retrofit_watch_tui.tabs import names

FIELDS = {"skill": names.skills, "phase": names.step, "repo": names.repo}


class Query:
    def __init__(self, text: str) -> None:
        self._terms: list[tuple[str, str]] = []
        for word in text.casefold().split():
            field, colon, value = word.partition(":")
            self._terms.append((field, value) if colon and field in FIELDS else ("", word))

    def __bool__(self) -> bool:
        return bool(self._terms)

    def matches(self, entry: Entry, sightings: Iterable[Sighting]) -> bool:
        fields = {field: name_of(entry).casefold() for field, name_of in FIELDS.items()}
        summaries = (sighting.point.summary.casefold() for sighting in sightings)
        fields[""] = "\n".join([*fields.values(), *summaries])
        return all(word in fields[field] for field, word in self._terms)
