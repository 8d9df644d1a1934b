"""What the user decided, as it is stored. Sessions, runs and cards are defined in `runs`."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Optional

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch


@dataclass(frozen=True, order=True)
class RecordId:
    """One record of a transcript. A fork's copy has the same `id` in another session."""

    session: str
    id: str


def record_of_skill(skill: Skill) -> RecordId:
    """A skill has no record in a transcript, so this stands for it."""
    return RecordId("", f"skill {skill.id}")


class DecisionKind(Enum):
    VERDICT = "verdict"
    MUTE = "mute"
    NOTE = "note"  # words, a retro or an edit, which decide nothing


@dataclass(frozen=True)
class Lesson:
    """One that a retro proposed, in the parts that the criteria name. Masked."""

    skill: str
    kind: str
    evidence: str
    prevents: str
    fix: str
    destination: str
    pattern: str = ""  # the id in the brief, if the retro gave it


@dataclass(frozen=True)
class RetroSession:
    """A session that the TUI launched, and the folder that it ran in."""

    session: str
    folder: str


class EditAuthor(Enum):
    RULES = "rules"
    MODEL = "model"
    USER = "user"


class EditState(Enum):
    PROPOSED = "proposed"
    DECLINED = "declined"  # the model said that the skill is not the place
    REJECTED = "rejected"
    BEING_WRITTEN = "being_written"
    APPLIED = "applied"
    UNDONE = "undone"


@dataclass(frozen=True)
class Replacement:
    file: str  # within the skill
    old: str  # which is there exactly once; empty for an item after the last open one
    new: str


@dataclass(frozen=True, order=True)
class Splice:
    """A replacement at its place in a file, with that file's line ends."""

    at: int
    old: str
    new: str


@dataclass(frozen=True)
class WrittenFile:
    """Enough to take an edit back, without the file's text, which can hold a secret."""

    path: str
    before: str  # a digest of the file, as is the next
    after: str
    splices: tuple[Splice, ...]


@dataclass(frozen=True)
class Edit:
    author: EditAuthor
    replacements: tuple[Replacement, ...]
    why: str
    fate: EditState = EditState.PROPOSED
    remark: str = ""  # the user's, on turning it down
    is_replaced: bool = False  # by a later edit
    applied_at: float = 0
    written: tuple[WrittenFile, ...] = ()
    verdict: str = ""  # the act that applying it was
    mark: str = ""  # of a finding: the words by which its item in the kit's `TODO.md` is known

    @property
    def is_a_finding(self) -> bool:
        return bool(self.mark)

    @property
    def is_a_plain_item(self) -> bool:
        """Whether it is the finding that needs no model."""
        return self.is_a_finding and self.author is EditAuthor.RULES


@dataclass(frozen=True)
class Decision:
    """A verdict on a pattern, its mute, or a note on it.

    It names records, never a pattern: it holds for whichever pattern those records are in, under
    today's rules or tomorrow's.
    """

    id: str
    act: str  # shared by all that one key or one command decided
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
        """A mute, a lesson or a note finds its pattern through them."""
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
    """All that one act does. It happens whole or not at all."""

    add: tuple[Decision, ...] = ()
    remove: tuple[Decision, ...] = ()
    finish: tuple[FinishedEntry, ...] = ()
    restore: tuple[FinishedEntry, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.finish or self.restore)
