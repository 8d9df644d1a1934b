"""The filter: words that must all match, each anywhere or in one named field."""

from collections.abc import Callable, Iterable

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.reports import card_words
from retrofit_watch_tui.tabs import names, phase

HINT = "words, is:tied, is:near, is:blamed, status:, cause:, skill:, phase:, mission:, repo:"

_OF_AN_ENTRY: dict[str, Callable[[Entry, Board], str]] = {
    "skill": lambda entry, _: names.skills(entry),
    "phase": phase.name,
    "mission": phase.mission,
    "repo": lambda entry, _: names.repo(entry),
}
_OF_A_CARD: dict[str, Callable[[Card, Board], list[str]]] = {
    "is": lambda each, board: [
        each.relevance.value,
        "blamed" * bool(each.blame),
        "reviewed" * board.sessions[each.session].is_reviewed,
    ],
    "status": lambda each, board: [board.status_of(each).value],
    "cause": lambda each, _: [each.cause.value, card_words.cause(each)],
}


class Query:
    def __init__(self, text: str) -> None:
        self._terms: list[tuple[str, str]] = []
        self._card_terms: list[tuple[str, str]] = []
        for word in text.casefold().split():
            field, colon, value = word.partition(":")
            if colon and field in _OF_A_CARD:
                self._card_terms.append((field, value.replace("-", "_")))
            else:
                self._terms.append(
                    (field, value) if colon and field in _OF_AN_ENTRY else ("", word)
                )

    def __bool__(self) -> bool:
        return bool(self._terms or self._card_terms)

    @property
    def is_about_cards(self) -> bool:
        return bool(self._card_terms)

    def matches(self, entry: Entry, cards: Iterable[Card], board: Board) -> bool:
        """One card must have all that is asked of a card."""
        fitting = [each for each in cards if self._fits(each, board)]
        if self._card_terms and not (fitting or self._is_only_after_a_review(entry, board)):
            return False
        fields = {field: name_of(entry, board) for field, name_of in _OF_AN_ENTRY.items()}
        fields["skill"] = " ".join([fields["skill"], *(each.skill.name for each in fitting)])
        fields[""] = "\n".join([*fields.values(), *(each.summary for each in fitting)])
        return self.matches_fields(fields)

    def matches_fields(self, fields: dict[str, str]) -> bool:
        return all(word in fields.get(field, "").casefold() for field, word in self._terms)

    def admits_one_of(self, field: str, values: list[str]) -> bool:
        asked = (value for name, value in self._card_terms if name == field)
        return all(any(each.startswith(value) for each in values) for value in asked)

    def _is_only_after_a_review(self, entry: Entry, board: Board) -> bool:
        """An entry with no card can have had one too."""
        session = board.sessions.get(entry.session)
        asks_only_that = all(e == "is" and "reviewed".startswith(v) for e, v in self._card_terms)
        return asks_only_that and session is not None and session.is_reviewed

    def _fits(self, card: Card, board: Board) -> bool:
        """A value may be cut short, so that the list follows the typing."""
        return all(
            any(each.startswith(value) for each in _OF_A_CARD[field](card, board))
            for field, value in self._card_terms
        )
