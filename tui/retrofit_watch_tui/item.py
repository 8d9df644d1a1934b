"""A queue entry, and what has been learned about it so far."""

from dataclasses import dataclass
from functools import cached_property

from retrofit_watch import paths
from retrofit_watch.entry import Entry
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.masking import safe_line


@dataclass(frozen=True)
class Findings:
    evidence: Evidence | None
    gone: bool = False
    trouble: str = ""  # why a transcript that is there could not be read


class Item:
    """Its texts are safe to show: a queue line is as foreign as a transcript."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.findings: Findings | None = None

    @property
    def evidence(self) -> Evidence | None:
        return self.findings.evidence if self.findings else None

    @cached_property
    def skills(self) -> str:
        return safe_line(", ".join(skill.watch.label for skill in self.entry.skills)) or "no skill"

    @cached_property
    def step(self) -> str:
        return safe_line(self.entry.step)

    @cached_property
    def repo(self) -> str:
        return safe_line(paths.base_name(self.entry.repo or self.entry.cwd))

    @cached_property
    def friction(self) -> int:
        return sum(skill.friction for skill in self.entry.skills)
