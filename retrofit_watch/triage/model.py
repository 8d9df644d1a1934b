"""What the store holds: what was read of each session, and what the user decided."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from retrofit_watch.evidence.model import Point
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript.files import Stamps, last_written
from retrofit_watch.transcript.job import Job


class Status(Enum):
    NEW = "new"
    DECIDED = "decided"
    SEEN_AGAIN = "seen_again"
    MENDED = "mended"
    HOLDING = "holding"
    OLD_COPY = "old_copy"
    CAME_BACK = "came_back"
    MUTED = "muted"

    @property
    def is_news(self) -> bool:
        return self in (Status.NEW, Status.SEEN_AGAIN, Status.CAME_BACK)


class Record(NamedTuple):
    """One record of a transcript. A fork's copy has the same `id` in another session."""

    session: str
    id: str


@dataclass(frozen=True)
class Version:
    """One text of one of a skill's files. The skill's own versions are those of `SKILL.md`."""

    id: int
    skill: str
    file: str
    wording: Wording
    is_whole: bool  # a session can read a part of a file
    first_run: float


class Passage(NamedTuple):
    """A run's way through one version, by the indexes of its lines."""

    version: int
    reached: tuple[int, ...]
    failed: tuple[int, ...]


class Run(NamedTuple):
    """A session's use of one version of a skill. A kit or a command has no version."""

    session: str
    skill: Skill
    source: Source
    version: int | None
    at: float
    record: str = ""  # of its load, which a fork's copy shares
    is_failing: bool = False
    passages: tuple[Passage, ...] = ()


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
    spot: tuple[int, int] | None = None  # the blamed line: a version, and an index in it

    @property
    def record(self) -> Record:
        return Record(self.session, self.point.record)

    def belongs_to(self, watches: list[Watch]) -> bool:
        """The hook counts a point for what was loaded last, though it is another skill's."""
        owner, source = self.point.owner, self.point.source
        plugin = self.skill.plugin[1] if self.skill.plugin else ""
        return any(
            watch.covers(owner, self.folder, plugin)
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
    watches: list[Watch]  # those of its entries
    data_dirs: list[str]  # those that have an entry for it
    branch: str = ""
    job: Job = field(default_factory=Job)
    skipped_lines: int = 0
    unreadable: list[str] = field(default_factory=list)  # subagent files, each with the cause
    cwd: str = ""
    origin: str = ""  # where it was imported from; none of its paths is then of this machine
    watched: list[str] = field(default_factory=list)  # the sources whose cards were kept
    tallies: list[Tally] = field(default_factory=list)  # as the hook would have counted
    taught: list[str] = field(default_factory=list)  # the args whose lessons it took up itself
    runs: list[Run] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    lacks_words: bool = False  # the transcript has prose that the cards were stored without
    has_lost_records: bool = False  # so its runs are not all in its files
    is_provisional: bool = False  # to be read again, if its transcript is ever found
    revision: int = 0

    @property
    def written(self) -> float:
        return last_written(self.stamps) if self.stamps else 0


@dataclass(frozen=True)
class TranscriptState:
    """What this process found when it last looked for a session's transcript."""

    gone: bool = False
    trouble: str = ""  # why one that is there could not be read
    expires: float | None = None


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


class Retro(NamedTuple):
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
    outcome: Outcome | None = None
    role: Role = Role.VERDICT
    note: str = ""
    closes: bool = True  # false for a lesson of format 1, whose records are only examples
    lessons: tuple[Lesson, ...] = ()
    retro: Retro | None = None

    @property
    def mutes(self) -> bool:
        return self.role is Role.MUTE

    @property
    def is_verdict(self) -> bool:
        return self.role is Role.VERDICT

    @property
    def settles(self) -> bool:
        """Whether its records are no longer open."""
        return self.closes and self.is_verdict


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

    def after(self, change: Change) -> Decided:
        decisions, finished = dict(self.decisions), dict(self.finished)
        for decision in change.remove:
            decisions.pop(decision.id, None)
        for each in change.restore:
            finished.pop(each.entry, None)
        decisions.update((each.id, each) for each in change.add)
        finished.update((each.entry, each) for each in change.finish)
        return Decided(decisions, finished)
