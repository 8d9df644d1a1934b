"""Defines the user's decisions as they are stored. Sessions, runs and cards are in `runs`."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Optional

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch


@dataclass(frozen=True, order=True)
class RecordId:
    """The identity of a transcript's record. A fork's copy has the same `id` in another session."""

    session: str
    id: str


def record_of_skill(skill: Skill) -> RecordId:
    """Return the made-up record that stands for a skill, which has none in any transcript."""
    return RecordId("", f"skill {skill.id}")


class DecisionKind(Enum):
    """What a decision does to its pattern."""

    VERDICT = "verdict"
    MUTE = "mute"
    NOTE = "note"  # words, a retro or an edit, which decide nothing


@dataclass(frozen=True)
class Lesson:
    """A lesson that a retro proposed, in the parts that the criteria name. Its texts are masked."""

    skill: str
    kind: str
    evidence: str
    prevents: str
    fix: str
    destination: str
    pattern: str = ""  # the pattern's id in the brief, if the retro gave it


@dataclass(frozen=True)
class RetroSession:
    """A session that the TUI launched, and the folder that it ran in."""

    session: str
    folder: str


class EditAuthor(Enum):
    """Who wrote an edit."""

    RULES = "rules"
    MODEL = "model"
    USER = "user"


class EditState(Enum):
    """What has become of a proposed edit."""

    PROPOSED = "proposed"
    DECLINED = "declined"  # the model said that the skill is not the place
    REJECTED = "rejected"
    BEING_WRITTEN = "being_written"
    APPLIED = "applied"
    UNDONE = "undone"


@dataclass(frozen=True)
class Replacement:
    """One piece of text in a file, and the text that is to replace it."""

    file: str  # the file's name within the skill
    old: str  # text that is there exactly once; empty to add an item after the last open one
    new: str


@dataclass(frozen=True, order=True)
class Splice:
    """A replacement at its place in a file, with that file's line ends."""

    at: int
    old: str
    new: str


@dataclass(frozen=True)
class WrittenFile:
    """What is needed to undo an edit of one file. It omits the text, which can hold a secret."""

    path: str
    before: str  # a digest of the file before the edit
    after: str  # a digest of the file after the edit
    splices: tuple[Splice, ...]
    was_created: bool = False


@dataclass(frozen=True)
class Edit:
    """A proposed change to a skill's files or to a kit's `TODO.md`, and what became of it."""

    author: EditAuthor
    replacements: tuple[Replacement, ...]
    why: str
    fate: EditState = EditState.PROPOSED
    remark: str = ""  # what the user said on turning the edit down
    is_replaced: bool = False  # whether a later edit has taken its place
    applied_at: float = 0
    written: tuple[WrittenFile, ...] = ()
    verdict: str = ""  # the act of the verdict that applying the edit gave
    mark: str = ""  # for a finding, the words that identify its item in the kit's `TODO.md`

    @property
    def is_a_finding(self) -> bool:
        """Whether the edit files a finding in a kit's `TODO.md`."""
        return bool(self.mark)

    @property
    def is_a_plain_item(self) -> bool:
        """Whether the edit is a finding that the rules wrote, with no model."""
        return self.is_a_finding and self.author is EditAuthor.RULES


@dataclass(frozen=True)
class Decision:
    """A verdict on a pattern, its mute, or a note on it.

    It names records, never a pattern: it holds for whichever pattern those records are in, under
    today's rules or tomorrow's.
    """

    id: str
    act: str  # an id that is shared by all that one key or one command decided
    at: float
    last_seen: float  # the time of the newest of its records
    records: frozenset[RecordId]
    role: DecisionKind = DecisionKind.VERDICT
    outcome: Optional[Outcome] = None
    note: str = ""
    lessons: tuple[Lesson, ...] = ()
    retro: Optional[RetroSession] = None
    edit: Optional[Edit] = None

    @property
    def mutes(self) -> bool:
        return self.role is DecisionKind.MUTE

    @property
    def is_verdict(self) -> bool:
        return self.role is DecisionKind.VERDICT

    @property
    def needs_its_cards(self) -> bool:
        """Whether this is a mute, a lesson or a note, which finds its pattern through its cards."""
        return not self.is_verdict or self.outcome is Outcome.LESSONS or bool(self.note)


@dataclass(frozen=True)
class FinishedEntry:
    """The store's note of a line in `done.jsonl`, which outlasts an uninstall."""

    entry: str
    session: str
    data_dir: str
    watches: tuple[Watch, ...] = field(compare=False)
    act: str
    at: int
    outcome: Optional[Outcome]
    # The verdict is on the entry's cards up to this time. With None it is on none of them: the
    # entry was finished because its patterns were decided.
    until: Optional[float]


@dataclass(frozen=True)
class StoreChange:
    """All the changes that one act makes to the store. They happen together or not at all."""

    add: tuple[Decision, ...] = ()
    remove: tuple[Decision, ...] = ()
    finish: tuple[FinishedEntry, ...] = ()
    restore: tuple[FinishedEntry, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.finish or self.restore)
