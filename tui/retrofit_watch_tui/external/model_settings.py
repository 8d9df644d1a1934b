"""Holds the command line's choice of model and budget."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from retrofit_watch.commands.options import DEFAULT_BUDGET

if TYPE_CHECKING:
    from retrofit_watch.model.client import ClaudeClient


@dataclass(frozen=True)
class ModelSettings:
    """The command, model and budget that reviews and drafts use."""

    command: str = "claude"
    name: str = ""
    budget: float = DEFAULT_BUDGET
    is_made_up: bool = False  # whether `command` is the demo's fake `claude`

    def client(self) -> "ClaudeClient":
        from retrofit_watch.model.client import ClaudeClient

        return ClaudeClient.find(self.command, self.name)

    def with_demo_notice(self, sentences: list[str]) -> list[str]:
        """Return a consent dialog's sentences, led in the demo by a notice that nothing is sent."""
        if not self.is_made_up:
            return sentences
        notice = "This is the demo: nothing is sent, and the answers are made up. Otherwise:"
        return [notice, *sentences]
