"""What every tab has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from retrofit_watch.evidence.model import Point
from retrofit_watch.text.plurals import count
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.query import Query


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
    times: int = 1
    caption: str = ""


@dataclass(frozen=True)
class Subject:
    """What the right-hand pane shows for a row."""

    title: str
    items: list[Item]
    intro: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    folded: list[Card] = field(default_factory=list)
    fold_label: str = ""
    remarks: list[str] = field(default_factory=list)


class View(ABC):
    name: str

    def __init__(self, board: Board) -> None:
        self.board = board
        self.cursor: str | None = None
        self.selected: set[str] = set()

    @property
    @abstractmethod
    def heading(self) -> str: ...

    @property
    def figure(self) -> str:
        """The count beside the tab's name."""
        return ""

    @abstractmethod
    def keys(self, query: Query) -> list[str]:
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

    def chosen(self) -> list[str]:
        """The rows that a key acts on: the selection, or else the one under the cursor."""
        if self.selected:
            return [key for key in self.keys(Query("")) if key in self.selected]
        return [self.cursor] if self.cursor else []

    def is_about(self, keys: Sequence[str], point: Point) -> bool:
        """Whether a retro on these rows covers this point."""
        return True

    def pattern_keys(self, card: Card | None) -> list[str]:
        """The patterns that `m` acts on."""
        return [card.point.pattern] if card and not card.point.noise else []

    def undo(self) -> str:
        step = self.board.undo()
        if step is None:
            return "Nothing to undo. History (3) restores what was done earlier."
        present = set(self.keys(Query("")))
        self.cursor = next(
            (key for key in (step.row, *step.finished) if key in present), self.cursor
        )
        return (
            f"Undone: {entries(len(step.finished))} pending again." if step.finished else "Undone."
        )


def entries(number: int) -> str:
    return count(number, "entry", "entries")
