"""Which model the TUI asks, as its command line says."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from retrofit_watch.commands.options import DEFAULT_BUDGET

if TYPE_CHECKING:
    from retrofit_watch.model.client import ClaudeClient


@dataclass(frozen=True)
class Model:
    command: str = "claude"
    name: str = ""
    budget: float = DEFAULT_BUDGET
    is_made_up: bool = False  # the demo's stand-in

    def client(self) -> "ClaudeClient":
        from retrofit_watch.model.client import ClaudeClient

        return ClaudeClient.find(self.command, self.name)

    def caveats(self, sentences: list[str]) -> list[str]:
        """What a dialog says before a request, made true of the demo."""
        demo = "This is the demo: nothing is sent, and the answers are made up. Otherwise:"
        return [demo] * self.is_made_up + sentences
