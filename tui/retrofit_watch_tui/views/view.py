"""What every tab has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from retrofit_watch.evidence.model import Point
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item


@dataclass(frozen=True)
class Row:
    name: str
    where: str
    figures: str
    note: str  # the second line
    flag: str = ""  # a warning, ahead of the note
    quiet: bool = False  # there is probably nothing to learn here


@dataclass(frozen=True)
class Card:
    item: Item
    point: Point


@dataclass(frozen=True)
class Subject:
    """What the right-hand pane shows for a row."""

    title: str
    items: list[Item]
    intro: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class View(ABC):
    heading: str

    def __init__(self, board: Board) -> None:
        self.board = board
        self.cursor: str | None = None

    @abstractmethod
    def keys(self, query: str) -> list[str]:
        """The rows that the filter lets through, in order."""

    @abstractmethod
    def row(self, key: str) -> Row: ...

    @abstractmethod
    def subject(self, key: str) -> Subject: ...

    @abstractmethod
    def when_empty(self) -> list[str]:
        """Paragraphs that say why there are no rows, and what to do."""

    @abstractmethod
    def decide(self, keys: Sequence[str], outcome: str | None) -> str:
        """Act on the user's verdict, and say what that did."""
