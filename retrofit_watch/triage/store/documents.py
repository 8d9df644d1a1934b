"""What the user decided, as it is stored. Sessions, runs and cards are defined in `runs`."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Optional

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch


@dataclass(frozen=True, order=True)
class Record:
    """One record of a transcript. A fork's copy has the same `id` in another session."""

    session: str
    id: str


def record_of_skill(skill: Skill) -> Record:
    """A skill has no record in a transcript, so this stands for it."""
    return Record("", f"skill {skill.id}")


class Role(Enum):
    VERDICT = "verdict"
    MUTE = "mute"
    NOTE = "note"  # words or a retro, which decide nothing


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
class Retro:
    """A session that the TUI launched, and the folder that it ran in."""

    session: str
    folder: str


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
    records: frozenset[Record]
    role: Role = Role.VERDICT
    outcome: Optional[Outcome] = None
    note: str = ""
    lessons: tuple[Lesson, ...] = ()
    retro: Optional[Retro] = None

    @property
    def mutes(self) -> bool:
        return self.role is Role.MUTE

    @property
    def is_verdict(self) -> bool:
        return self.role is Role.VERDICT

    @property
    def needs_its_cards(self) -> bool:
        """A mute, a lesson or a note finds its pattern through them."""
        return not self.is_verdict or self.outcome is Outcome.LESSONS or bool(self.note)


@dataclass(frozen=True)
class Finished:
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
class Change:
    """All that one act does. It happens whole or not at all."""

    add: tuple[Decision, ...] = ()
    remove: tuple[Decision, ...] = ()
    finish: tuple[Finished, ...] = ()
    restore: tuple[Finished, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.finish or self.restore)
