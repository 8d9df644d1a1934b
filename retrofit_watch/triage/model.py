"""What the store holds: what was read of each session, and what the user decided."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from retrofit_watch.evidence.model import Point
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.files import Stamps
from retrofit_watch.transcript.job import Job


class Status(Enum):
    NEW = "new"
    DECIDED = "decided"
    SEEN_AGAIN = "seen_again"
    CAME_BACK = "came_back"
    MUTED = "muted"


class Record(NamedTuple):
    """One record of a transcript. A fork's copy has the same `id` in another session."""

    session: str
    id: str


@dataclass(frozen=True)
class Run:
    """A session's use of one version of a skill. A kit or a command has no version."""

    session: str
    skill: Skill
    version: int | None
    at: float


@dataclass(eq=False)
class Sighting:
    """A point, and whose it is."""

    session: str
    skill: Skill
    version: int | None
    folder: str  # where the skill really was, with links followed
    point: Point
    is_orphan: bool = False  # its record is no longer in the transcript
    is_outdated: bool = False  # older rules found it, and it could not be read again

    @property
    def record(self) -> Record:
        return Record(self.session, self.point.record)

    def belongs_to(self, watches: list[Watch]) -> bool:
        """The hook counts a point for what was loaded last, though it is another skill's."""
        owner, source = self.point.owner, self.point.source
        return any(
            watch.covers(owner, self.folder)
            or (source != owner and watch.covers(source, source.ref))
            for watch in watches
        )


@dataclass
class Reading:
    """All that is known of one session, and what it was read from."""

    session: str
    transcript: str
    stamps: Stamps
    rules: int
    watches: list[Watch]
    data_dirs: list[str]  # those that have an entry for it
    branch: str = ""
    job: Job = field(default_factory=Job)
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    runs: list[Run] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    lacks_words: bool = False  # the transcript has prose that the cards were stored without
    revision: int = 0


@dataclass(frozen=True)
class TranscriptState:
    """What this process found when it last looked for a session's transcript."""

    gone: bool = False
    trouble: str = ""  # why one that is there could not be read
    expires: float | None = None


@dataclass(frozen=True)
class Decision:
    """A verdict on a pattern, or its mute.

    It names records, never a pattern: it holds for whichever pattern those records are in, under
    today's rules or tomorrow's.
    """

    id: str
    act: str  # shared by all that one key or one command decided
    at: float
    last_seen: float  # the time of the newest of its records
    records: frozenset[Record]
    outcome: Outcome | None = None
    mutes: bool = False
    note: str = ""
    closes: bool = True  # false for a lesson of format 1, whose records are only examples


@dataclass(frozen=True)
class Finished:
    """The store's note of a line in `done.jsonl`, which outlasts an uninstall."""

    entry: str
    session: str
    data_dir: str
    watches: list[Watch] = field(compare=False)
    act: str
    at: int
    outcome: Outcome | None
    # The verdict is on the entry's points up to this time. With None it is on none of them: the
    # entry was finished because its patterns were decided.
    until: float | None


@dataclass(frozen=True)
class Change:
    """All that one act does. It happens whole or not at all."""

    add: tuple[Decision, ...] = ()
    remove: tuple[Decision, ...] = ()
    finish: tuple[Finished, ...] = ()
    restore: tuple[Finished, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.finish or self.restore)


@dataclass
class Decided:
    """Every decision in force."""

    decisions: dict[str, Decision] = field(default_factory=dict)
    finished: dict[str, Finished] = field(default_factory=dict)  # by entry
