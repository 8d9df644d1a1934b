"""Parses the filter's text, and matches entries and cards against it."""

from collections.abc import Callable, Iterable

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.reports import card_words
from retrofit_watch_tui.tabs import entry_labels, phase_labels

HINT = "words, is:tied, is:near, is:blamed, status:, cause:, skill:, phase:, mission:, repo:"

_ENTRY_FIELDS: dict[str, Callable[[Entry, Board], str]] = {
    "skill": lambda entry, _: entry_labels.skills(entry),
    "phase": phase_labels.name,
    "mission": phase_labels.mission,
    "repo": lambda entry, _: entry_labels.repo(entry),
}
_CARD_FIELDS: dict[str, Callable[[Card, Board], list[str]]] = {
    "is": lambda card, board: [
        card.relevance.value,
        "blamed" if card.blame else "",
        "reviewed" if board.sessions[card.session].is_reviewed else "",
    ],
    "status": lambda card, board: [board.status_of(card).value],
    "cause": lambda card, _: [card.cause.value, card_words.describe_cause(card)],
}


class FilterQuery:
    """The filter's words, which must all match, each anywhere or in one named field."""

    def __init__(self, text: str) -> None:
        self._terms: list[tuple[str, str]] = []
        self._card_terms: list[tuple[str, str]] = []
        for word in text.casefold().split():
            field, colon, value = word.partition(":")
            if colon and field in _CARD_FIELDS:
                self._card_terms.append((field, value.replace("-", "_")))
            elif colon and field in _ENTRY_FIELDS:
                self._terms.append((field, value))
            else:
                self._terms.append(("", word))

    def __bool__(self) -> bool:
        return bool(self._terms or self._card_terms)

    @property
    def is_about_cards(self) -> bool:
        """Whether any term names a field of a card: `is:`, `status:` or `cause:`."""
        return bool(self._card_terms)

    def matches(self, entry: Entry, cards: Iterable[Card], board: Board) -> bool:
        """Tell whether an entry passes the filter. A single card must match all the card terms."""
        matching = [card for card in cards if self._card_matches(card, board)]
        if self._card_terms and not (matching or self._matches_as_reviewed(entry, board)):
            return False
        fields = {field: name_of(entry, board) for field, name_of in _ENTRY_FIELDS.items()}
        fields["skill"] = " ".join([fields["skill"], *(card.skill.name for card in matching)])
        fields[""] = "\n".join([*fields.values(), *(card.summary for card in matching)])
        return self.matches_fields(fields)

    def matches_fields(self, fields: dict[str, str]) -> bool:
        """Tell whether each word is in its field. A bare word is sought in the field `""`."""
        return all(word in fields.get(field, "").casefold() for field, word in self._terms)

    def accepts_any(self, field: str, values: list[str]) -> bool:
        """Tell whether each term on this card field is the start of one of `values`."""
        prefixes = (prefix for name, prefix in self._card_terms if name == field)
        return all(any(value.startswith(prefix) for value in values) for prefix in prefixes)

    def _matches_as_reviewed(self, entry: Entry, board: Board) -> bool:
        """Tell whether the only card term is `is:reviewed`, and the session was reviewed.

        An entry with no card can have been reviewed too.
        """
        session = board.sessions.get(entry.session)
        asks_only_reviewed = all(
            field == "is" and "reviewed".startswith(value) for field, value in self._card_terms
        )
        return asks_only_reviewed and session is not None and session.is_reviewed

    def _card_matches(self, card: Card, board: Board) -> bool:
        """Tell whether a card matches all the card terms.

        A term may be only the start of a value, so that the list follows the typing.
        """
        return all(
            any(value.startswith(prefix) for value in _CARD_FIELDS[field](card, board))
            for field, prefix in self._card_terms
        )
