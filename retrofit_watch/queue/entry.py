"""Defines a queue entry, which is a session whose friction awaits a decision."""

from __future__ import annotations

import os
from enum import Enum

from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


class Outcome(Enum):
    """The way that a retro ended. An entry that was finished with no retro has no outcome."""

    LESSONS = "lessons"
    NONE = "none"

    @classmethod
    def from_value(cls, word: object) -> Outcome | None:
        """Return the outcome whose value is `word`, or None if there is no such outcome."""
        for outcome in cls:
            if outcome.value == word:
                return outcome
        return None


class Entry:
    """A typed view of a queue line. `record` keeps every key, understood or not."""

    __slots__ = ("data_dir", "id", "record", "ts")

    def __init__(self, record: Json, data_dir: str = "") -> None:
        self.record = record
        self.data_dir = data_dir
        self.id = jsonl.text(record, "id")
        self.ts = jsonl.number(record, "ts")

    @classmethod
    def create(
        cls,
        *,
        session: str,
        transcript: str,
        cwd: str,
        phase: str | None,
        tallies: list[Tally],
        now: float,
        repo: str | None = None,
    ) -> Entry:
        """Build a new entry for a session, with an id made from the session and the time.

        `repo` is used only if `cwd` is in no repo, as when that folder is gone.
        """
        from retrofit_watch.system import git

        return cls(
            {
                "id": f"{session}:{int(now * 1000)}",
                "ts": int(now),
                "session": session,
                "transcript": transcript,
                "cwd": cwd,
                "repo": git.root(cwd) or repo,
                "phase": phase,
                "skills": [tally.as_json() for tally in tallies],
            }
        )

    @property
    def session(self) -> str:
        """The session's id, taken from the entry's id if the line does not give it."""
        return jsonl.text(self.record, "session") or self.id.rpartition(":")[0] or self.id

    @property
    def transcript(self) -> str:
        return jsonl.text(self.record, "transcript")

    @property
    def cwd(self) -> str:
        return jsonl.text(self.record, "cwd")

    @property
    def repo(self) -> str:
        return jsonl.text(self.record, "repo")

    @property
    def origin(self) -> str:
        """The place that the entry was imported from, or "" for a session of this machine."""
        return jsonl.text(self.record, "imported_from")

    @property
    def phase(self) -> str:
        """The kit phase that the session ran, as `sdd:<step>:<8 hex>`, or "" if none."""
        return jsonl.text(self.record, "phase")

    @property
    def step(self) -> str:
        """The phase's step, which can itself hold a colon."""
        inner = self.phase.removeprefix("sdd:")
        return inner.rpartition(":")[0] or inner

    @property
    def skills(self) -> list[Tally]:
        """The work and friction of each skill in the entry."""
        skills = jsonl.sequence(self.record, "skills")
        return [tally_from_json(skill) for skill in skills if isinstance(skill, dict)]

    @property
    def watches(self) -> list[Watch]:
        return [skill.watch for skill in self.skills]

    @property
    def done_ts(self) -> int:
        """The Unix time at which the entry was finished, or 0 if none is recorded."""
        return jsonl.number(self.record, "done_ts")

    @property
    def outcome(self) -> Outcome | None:
        return Outcome.from_value(self.record.get("outcome"))


def phase_from_environment() -> str | None:
    """Return the kit phase that `GIT_REFLOG_ACTION` names, or None if it names none."""
    label = os.environ.get("GIT_REFLOG_ACTION", "")
    return label if label.startswith("sdd:") else None


def tally_from_json(skill: Json) -> Tally:
    """Build a tally from one item of an entry's `skills`, tolerating missing fields."""
    label = jsonl.text(skill, "label")
    arg = jsonl.text(skill, "arg")
    repo = jsonl.text(skill, "repo") or None
    watch = Watch(jsonl.text(skill, "mode"), label or arg, arg or label, repo)
    return Tally(watch, jsonl.number(skill, "work"), jsonl.number(skill, "friction"))
