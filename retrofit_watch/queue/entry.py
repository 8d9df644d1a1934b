"""A queue entry: a session whose friction awaits a decision."""

from __future__ import annotations

import os
from enum import Enum

from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


class Outcome(Enum):
    """How a retro ended. What was finished with no retro has no outcome."""

    LESSONS = "lessons"
    NONE = "none"

    @classmethod
    def named(cls, word: object) -> Outcome | None:
        return next((outcome for outcome in cls if outcome.value == word), None)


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
        repo: str | None = None,  # for a working directory that is gone
    ) -> Entry:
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
        """Where it was imported from; empty for a session of this machine."""
        return jsonl.text(self.record, "imported_from")

    @property
    def phase(self) -> str:
        """`sdd:<step>:<8 hex>`, or empty."""
        return jsonl.text(self.record, "phase")

    @property
    def step(self) -> str:
        """The phase's step, which can itself hold a colon."""
        inner = self.phase.removeprefix("sdd:")
        return inner.rpartition(":")[0] or inner

    @property
    def skills(self) -> list[Tally]:
        skills = jsonl.sequence(self.record, "skills")
        return [tally_of(skill) for skill in skills if isinstance(skill, dict)]

    @property
    def watches(self) -> list[Watch]:
        return [skill.watch for skill in self.skills]

    @property
    def done_ts(self) -> int:
        return jsonl.number(self.record, "done_ts")

    @property
    def outcome(self) -> Outcome | None:
        return Outcome.named(self.record.get("outcome"))


def phase_from_environment() -> str | None:
    label = os.environ.get("GIT_REFLOG_ACTION", "")
    return label if label.startswith("sdd:") else None


def tally_of(skill: Json) -> Tally:
    label, arg = jsonl.text(skill, "label"), jsonl.text(skill, "arg")
    repo = jsonl.text(skill, "repo") or None
    watch = Watch(jsonl.text(skill, "mode"), label or arg, arg or label, repo)
    return Tally(watch, jsonl.number(skill, "work"), jsonl.number(skill, "friction"))
