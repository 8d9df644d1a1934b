"""What every tab has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs.card import Card
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT
from retrofit_watch.text.plurals import entries
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.decisions.verdicts import UndoReceipt
from retrofit_watch.triage.edits.commit_checks import CommitNotReady
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.tabs.memory import Moment, Standing
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.row import Row

DIVIDER = "\0"  # starts the key of a row that stands for no item, such as a fold

# What this TUI has decided, oldest first, each with the row that the cursor was on.
# An edit that was applied goes by the id of what it mended.
Acts = list[tuple[str, UndoReceipt | str]]


@dataclass(frozen=True)
class CardView:
    """A card in its place on screen."""

    entry_state: EntryState = field(compare=False)
    card: Card
    times: int = 1
    captions: tuple[str, ...] = ()
    names_its_skill: bool = False
    pattern: Pattern | None = None

    @property
    def told(self) -> Card:
        return self.pattern.told(self.card) if self.pattern else self.card


@dataclass(frozen=True)
class Aim:
    """What the cursor is on, for the keys that act on a skill or a pattern."""

    skill: Skill | None = None
    pattern: Pattern | None = None
    view: CardView | None = None
    entry_state: EntryState | None = None
    place: tuple[str, int] | None = None  # a step's file and line


@dataclass(frozen=True)
class Subject:
    """What the right-hand pane shows for a row."""

    title: str
    entry_states: list[EntryState] = field(compare=False)
    intro: list[str] = field(default_factory=list)
    job: str = ""
    retries: list[str] = field(default_factory=list)  # the prompts that its phase was retried with
    cards: list[CardView] = field(default_factory=list)
    folded: list[CardView] = field(default_factory=list)
    fold_label: str = ""
    remarks: list[str] = field(default_factory=list)
    standing: Standing | None = None  # of the first card's pattern
    timeline: list[Moment] = field(default_factory=list)


class Tab(ABC):
    """`board` is the one whose rows are on screen, which a worker may have outdated already."""

    name: str

    def __init__(self, triage: Triage, acts: Acts) -> None:
        self.triage, self.board, self._acts = triage, triage.board, acts
        self.cursor: str | None = None
        self.selected: set[str] = set()

    @property
    @abstractmethod
    def columns(self) -> str:
        """The names of a row's figures."""

    @property
    @abstractmethod
    def order(self) -> str: ...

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
    def decide(
        self, keys: Sequence[str], outcome: Outcome | None, learned: Sequence[Lesson] = ()
    ) -> str:
        """Pass on the user's verdict, and say what it did."""

    @abstractmethod
    def topic(self, keys: Sequence[str]) -> RetroTopic:
        """What a retro or a note on these rows is about."""

    def keys_offered(self, aim: Aim) -> list[str]:
        """Those that work here, the most useful first."""
        said = self.topic([self.cursor or ""]).decisions(self.board) if self.is_on_an_item else []
        can_mend = aim.pattern or any(each.lessons for each in said)
        offered = {
            "u": self._acts,
            "p": can_mend and not (aim.skill and aim.skill.kind == KIT),
            "F": can_mend and aim.skill and aim.skill.owning_kit,
            "r": aim.skill,
            "v": aim.skill
            and not (aim.entry_state and (aim.entry_state.is_reviewed or aim.entry_state.is_gone)),
            "l": aim.skill,
            "d": self.is_on_an_item,
            "m": self.pattern_ids(aim),
            "f": not self.is_on_an_item and self.cursor,
            "/": self.cursor,
            "enter": aim.view and not aim.view.entry_state.is_gone,
            "e": aim.skill,
            "R": any(each.retro for each in said),
            "t": self.is_on_an_item,
            "Y": aim.pattern,
        }
        return [key for key, works in offered.items() if works]

    @property
    def is_on_an_item(self) -> bool:
        return self.cursor is not None and not self.cursor.startswith(DIVIDER)

    def toggle_fold(self) -> bool:
        """Unfold or fold the rows. False if it is the cards that `f` acts on."""
        return False

    def chosen(self) -> list[str]:
        """The rows that a key acts on: the selection, or else the one under the cursor."""
        if self.selected:
            return [key for key in self.every_key() if key in self.selected]
        return [self.cursor] if self.cursor and not self.cursor.startswith(DIVIDER) else []

    def every_key(self) -> list[str]:
        """Those of all the rows that can be acted on, whatever is filtered or folded."""
        return self.keys(Query(""))

    def entry_states(self, keys: Sequence[str], pause: Pause) -> list[EntryState]:
        found: dict[EntryState, None] = {}
        for key in keys:
            pause()
            found.update(dict.fromkeys(self.subject(key).entry_states))
        return list(found)

    def records(self, keys: Sequence[str]) -> set[str] | None:
        """Those that a retro on these rows covers; None for all that their entries have."""
        return None

    def pattern_ids(self, aim: Aim) -> list[str]:
        """The patterns that `m` acts on."""
        pattern = aim.pattern and self.board.patterns.get(aim.pattern.id)
        return [pattern.id] if pattern and not pattern.is_far else []

    def toggle_muted(self, aim: Aim) -> str:
        ids = self.pattern_ids(aim)
        if not ids:
            return "There is no open pattern here to mute."
        if all(self.board.patterns[each].mutes for each in ids):
            self.did(ids[0], self.triage.unmute(ids))
            return "Unmuted."
        self.did(ids[0], self.triage.mute(ids))
        return "Muted: it is noise from now on. Patterns (2) lists it last."

    def undo(self) -> str:
        if not self._acts:
            return "Nothing to undo. History (3) restores what was done earlier."
        row, act = self._acts[-1]
        if isinstance(act, str):
            return self.undo_edit(act)
        restored = self.triage.undo(act).restored
        self._acts.pop()
        return self._undone(row, restored, "Undone")

    def undo_edit(self, id_: str) -> str:
        rows = [row for row, act in self._acts if act == id_]
        before = list(self._acts)
        # Also if it can never be taken back, or it would bar the way.
        self._acts[:] = [each for each in before if each[1] != id_]
        try:
            restored = Mender(self.triage, id_).undo().restored
        except CommitNotReady:
            self._acts[:] = before
            raise
        return self._undone("".join(rows[-1:]), restored, "The edit is taken back")

    def _undone(self, row: str, restored: list[str], words: str) -> str:
        self.board = self.triage.board
        present = set(self.keys(Query("")))
        self.cursor = next((key for key in (row, *restored) if key in present), self.cursor)
        return f"{words}: {entries(len(restored))} pending again." if restored else f"{words}."

    def applied(self, id_: str) -> None:
        self._acts.append((self.cursor or "", id_))

    def did(self, row: str, receipt: UndoReceipt) -> UndoReceipt:
        if receipt.change:
            self._acts.append((row, receipt))
        return receipt
