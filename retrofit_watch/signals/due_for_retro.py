"""Counts one skill's work and friction, and says when that calls for a retro."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.skills.watch import Watch
    from retrofit_watch.system.jsonl import Json


class Tally:
    """The work and friction since a skill's last retro."""

    def __init__(self, watch: Watch, work: int = 0, friction: int = 0, retros: int = 0) -> None:
        self.watch = watch
        self.work = work
        self.friction = friction
        self.retros = retros

    @property
    def is_due(self) -> bool:
        """Whether the counts call for a retro. A second needs more friction; there is no third."""
        if self.retros == 0:
            return self.work >= 5 or (self.work >= 1 and self.friction >= 1)
        return self.retros == 1 and self.work >= 1 and self.friction >= 2

    def restart(self) -> None:
        """Record that a retro was asked for, and reset the counts."""
        self.work = self.friction = 0
        self.retros += 1

    def as_json(self) -> Json:
        return {**self.watch.as_json(), "work": self.work, "friction": self.friction}
