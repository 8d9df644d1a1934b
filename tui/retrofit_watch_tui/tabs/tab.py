"""Defines the base class of the tabs, and the data that they hand to the panes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import Card
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text.plurals import entries
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.decisions.verdicts import UndoReceipt
from retrofit_watch.triage.edits.commit_checks import CommitNotReady
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.tabs.pattern_history import StatusSummary, TimelineEvent
from retrofit_watch_tui.tabs.row import Row

DIVIDER = "\0"  # starts the key of a row that stands for no item, such as a fold

# What this TUI has decided, oldest first, each with the row that the cursor was on.
# An applied edit is recorded as the id of the pattern or lesson that it mended.
UndoStack = list[tuple[str, UndoReceipt | str]]


@dataclass(frozen=True)
class CardView:
    """A card, with what the screen shows around it."""

    entry_state: EntryState = field(compare=False)
    card: Card
    times: int = 1  # how many cards of its session this one stands for
    captions: tuple[str, ...] = ()
    names_its_skill: bool = False
    pattern: Pattern | None = None

    @property
    def told(self) -> Card:
        """The card as its pattern words it."""
        return self.pattern.merge_for_display(self.card) if self.pattern else self.card

    @property
    def rule_card_behind_finding(self) -> Card | None:
        """The rules' card of the same event, if the card is shown as a review's finding."""
        if not (self.pattern and self.told.is_finding):
            return None
        return next(
            (each for each in self.pattern.rule_cards if each.record == self.card.record), None
        )

    @property
    def is_mended(self) -> bool:
        """Whether the card's pattern has a mend, and has not come back."""
        return bool(self.pattern and self.pattern.mend and not self.pattern.returns)


@dataclass(frozen=True)
class CursorTarget:
    """The thing under the cursor, for the keys that act on a skill or a pattern."""

    skill: Skill | None = None
    pattern: Pattern | None = None
    view: CardView | None = None
    entry_state: EntryState | None = None
    place: tuple[str, int] | None = None  # a step's file and line


@dataclass(frozen=True)
class RowDetails:
    """The content of the right pane for one row."""

    title: str
    entry_states: list[EntryState] = field(compare=False)
    intro: list[str] = field(default_factory=list)
    job: str = ""
    retries: list[str] = field(default_factory=list)  # the prompts that its phase was retried with
    cards: list[CardView] = field(default_factory=list)
    folded: list[CardView] = field(default_factory=list)
    fold_label: str = ""
    remarks: list[str] = field(default_factory=list)
    standing: StatusSummary | None = None  # the status of the first card's pattern
    timeline: list[TimelineEvent] = field(default_factory=list)


class Tab(ABC):
    """A list of rows, each known by a key, with a cursor and a selection.

    `board` is the board whose rows are on screen. A worker may already have built a newer one.
    """

    name: str

    def __init__(self, triage: Triage, undo_stack: UndoStack) -> None:
        self.triage = triage
        self.board = triage.board
        self._undo_stack = undo_stack
        self.cursor: str | None = None
        self.selected: set[str] = set()

    @property
    @abstractmethod
    def columns(self) -> str:
        """The names of a row's figures."""

    @property
    @abstractmethod
    def order(self) -> str:
        """The words that describe the rows' order."""

    @property
    def count_label(self) -> str:
        """The count beside the tab's name."""
        return ""

    @abstractmethod
    def row_keys(self, query: FilterQuery) -> list[str]:
        """List the keys of the rows that pass the filter, in order."""

    @abstractmethod
    def row(self, key: str) -> Row:
        """Return the text of the row with this key."""

    @abstractmethod
    def details(self, key: str) -> RowDetails:
        """Return what the right pane shows for the row with this key."""

    @abstractmethod
    def empty_message(self) -> list[str]:
        """Return paragraphs that say why there are no rows, and what to do."""

    @abstractmethod
    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        """Store the user's verdict on these rows, and return a message that says what it did."""

    @abstractmethod
    def topic(self, keys: Sequence[str]) -> RetroTopic:
        """Return what a retro or a note on these rows is about."""

    def available_keys(self, target: CursorTarget) -> list[str]:
        """List the keyboard's keys that work on the target, the most useful first."""
        decisions = (
            self.topic([self.cursor or ""]).decisions(self.board) if self.is_on_an_item else []
        )
        can_mend = target.pattern or any(decision.lessons for decision in decisions)
        conditions = {
            "u": self._undo_stack,
            "p": can_mend and not (target.skill and target.skill.kind == KIT),
            "F": can_mend and target.skill and target.skill.owning_kit,
            "r": target.skill,
            "v": target.skill
            and not (
                target.entry_state
                and (target.entry_state.is_reviewed or target.entry_state.is_gone)
            ),
            "l": target.skill,
            "d": self.is_on_an_item,
            "m": self.patterns_to_mute(target),
            "f": not self.is_on_an_item and self.cursor,
            "/": self.cursor,
            "enter": target.view and not target.view.entry_state.is_gone,
            "e": target.skill,
            "R": any(decision.retro for decision in decisions),
            "t": self.is_on_an_item,
            "Y": target.pattern,
        }
        return [key for key, works in conditions.items() if works]

    @property
    def is_on_an_item(self) -> bool:
        """Whether the cursor is on a row that is not a divider."""
        return self.cursor is not None and not self.cursor.startswith(DIVIDER)

    def toggle_fold(self) -> bool:
        """Fold or unfold the rows. Return False if the tab has no fold, so `f` acts on cards."""
        return False

    def chosen_rows(self) -> list[str]:
        """List the rows that an action applies to: the selection, or else the cursor's row."""
        if self.selected:
            return [key for key in self.all_row_keys() if key in self.selected]
        return [self.cursor] if self.cursor and not self.cursor.startswith(DIVIDER) else []

    def all_row_keys(self) -> list[str]:
        """List the keys of all the rows that can be acted on, whatever is filtered or folded."""
        return self.row_keys(FilterQuery(""))

    def entry_states(self, keys: Sequence[str], pause: Pause) -> list[EntryState]:
        """List the entries behind these rows, each once."""
        states: dict[EntryState, None] = {}
        for key in keys:
            pause()
            states.update(dict.fromkeys(self.details(key).entry_states))
        return list(states)

    def records(self, keys: Sequence[str]) -> set[str] | None:
        """Return the ids of the records that these rows cover, or None if they cover all."""
        return None

    def patterns_to_mute(self, target: CursorTarget) -> list[str]:
        """List the ids of the patterns that `m` acts on."""
        pattern = self.board.patterns.get(target.pattern.id) if target.pattern else None
        return [pattern.id] if pattern and not pattern.is_far else []

    def toggle_muted(self, target: CursorTarget) -> str:
        """Mute the target's patterns, or unmute them if all are muted, and return a message."""
        ids = self.patterns_to_mute(target)
        if not ids:
            return "There is no open pattern here to mute."
        if all(self.board.patterns[id_].mutes for id_ in ids):
            self.record_decision(ids[0], self.triage.unmute(ids))
            return "Unmuted."
        self.record_decision(ids[0], self.triage.mute(ids))
        self.move_on()
        return "Muted: it is noise from now on. Patterns (2) lists it last."

    def undo(self) -> str:
        """Undo the last decision or edit, and return a message that says what happened."""
        if not self._undo_stack:
            return "Nothing to undo. History (3) restores what was done earlier."
        row, action = self._undo_stack[-1]
        if isinstance(action, str):
            return self.undo_edit(action)
        restored = self.triage.undo(action).restored
        self._undo_stack.pop()
        return self._finish_undo(row, restored, "Undone")

    def undo_edit(self, id_: str) -> str:
        """Take back the edit for the pattern or lesson with this id, and return a message."""
        rows = [row for row, action in self._undo_stack if action == id_]
        before = list(self._undo_stack)
        # The edit leaves the stack even if it can never be undone, or it would block earlier ones.
        self._undo_stack[:] = [(row, action) for row, action in before if action != id_]
        try:
            restored = Mender(self.triage, id_).undo().restored
        except CommitNotReady:
            self._undo_stack[:] = before
            raise
        return self._finish_undo(rows[-1] if rows else "", restored, "The edit is taken back")

    def _finish_undo(self, row: str, restored: list[str], words: str) -> str:
        """Move the cursor to `row` or to a restored entry, and return `words` as a message."""
        self.board = self.triage.board
        present = set(self.row_keys(FilterQuery("")))
        self.cursor = next((key for key in (row, *restored) if key in present), self.cursor)
        return f"{words}: {entries(len(restored))} pending again." if restored else f"{words}."

    def record_edit(self, id_: str) -> None:
        """Put an applied edit on the undo stack."""
        self._undo_stack.append((self.cursor or "", id_))
        self.move_on()

    def move_on(self) -> None:  # noqa: B027
        """Move the cursor after a decision. On most tabs its row is gone, which moves it anyway."""

    def record_decision(self, row: str, receipt: UndoReceipt) -> UndoReceipt:
        """Put a decision on the undo stack if it changed anything, and return its receipt."""
        if receipt.change:
            self._undo_stack.append((row, receipt))
        return receipt
