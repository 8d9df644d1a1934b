"""Which stored version a text is."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.evidence.model import Trace
from retrofit_watch.skills import loaded
from retrofit_watch.skills.versions import Wording
from retrofit_watch.triage.model import Version
from retrofit_watch.triage.store import skills
from retrofit_watch.triage.store.database import Database


class Versions:
    """This process's copy of each skill's versions, fetched when it is first asked for."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._by_skill: dict[str, list[Version]] = {}

    def forget(self) -> None:
        """After a transaction that added some was rolled back."""
        self._by_skill = {}

    def of(self, skill: str) -> list[Version]:
        known = self._by_skill.setdefault(skill, [])
        known += skills.versions(self._db, skill, known[-1].id if known else 0)
        return known

    def place(self, skill: str, trace: Trace, at: float) -> tuple[int, dict[int, int] | None]:
        """Its version, added if it is new; and where its lines are there, if anywhere else."""
        alike = [e for e in self.of(skill) if (e.file, e.is_whole) == (trace.file, trace.is_whole)]
        for version in alike:
            if version.wording.text == trace.wording.text:
                skills.ran_by(self._db, version.id, at)
                return version.id, None
        for version in reversed(alike):
            if (lines := trace.wording.aligned(version.wording)) is not None:
                skills.ran_by(self._db, version.id, at)
                return version.id, lines
        new = Version(0, skill, trace.file, trace.wording, trace.is_whole, at)
        return skills.save_version(self._db, new), None

    def mask_again(self) -> None:
        with self._db.writing():
            for skill in skills.load(self._db):
                for version in self.of(skill):
                    text = loaded.masked(version.wording.text)
                    if text != version.wording.text:
                        values = map(loaded.masked, version.wording.values)
                        skills.save_version(
                            self._db, replace(version, wording=Wording.of(text, values))
                        )
        self.forget()
