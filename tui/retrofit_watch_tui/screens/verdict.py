"""The question after a retro. `claude`'s exit status cannot answer it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from retrofit_watch_tui.keymap import in_order

CHOICES = (
    ("l", "'lessons'", "Lessons: mark it done"),
    ("x", "'none'", "No new lessons: mark it done"),
    ("escape", "None", "Keep it pending"),
)


class Verdict(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        *((key, f"dismiss({outcome})") for key, outcome, _ in CHOICES)
    )

    def __init__(self, subject: str, status: int) -> None:
        super().__init__()
        self._subject, self._status = subject, status

    def compose(self) -> ComposeResult:
        with Vertical() as dialog:
            dialog.border_title = "How did the retro go?"
            yield Static(Content(self._subject), id="subject")
            if self._status:
                ended = "was killed by signal" if self._status < 0 else "exited with status"
                yield Static(f"claude {ended} {abs(self._status)}.", id="ending")
            for key, outcome, meaning in CHOICES:
                yield Static(f"[@click=screen.dismiss({outcome})][b]{key[:3]:5}[/b]{meaning}[/]")
