"""The line above the keys: what just happened or, otherwise, what the user should know."""

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch_tui.background import Background
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.render import WARNING

MESSAGE_SECONDS = 12


class StatusLine(Static):
    _message = _standing = _shown = Content()
    _expiry: Timer | None = None

    def say(self, text: str, warn: bool = False) -> None:
        if self._expiry:
            self._expiry.stop()
        self._expiry = self.set_timer(MESSAGE_SECONDS, lambda: self.say("")) if text else None
        self._message = Content.styled(text, WARNING if warn else "")
        self._draw()

    def stand_by(self, board: Board, background: Background) -> None:
        warnings = [*board.unreadable[:1], background.library.keeping_fault]
        if damaged := board.store.damaged:
            folder = paths.abbreviate(str(board.store.folder))
            warnings.append(f"{min(damaged)} was damaged, and is set aside in {folder}.")
        if skipped := board.skipped_lines:
            first = paths.base_name(skipped[0])
            warnings.append(f"Skipped {count(len(skipped), 'unreadable line')} ({first}).")
        offer = ""
        if background.found:
            sessions = count(len(background.found), "session")
            offer = f"Found {sessions} that the hook missed. Press s to add to the queue."
        warning = safe_line(" ".join(warnings), 400)
        self._standing = Content.assemble(
            (warning, WARNING), " " if warning and offer else "", offer
        )
        self._draw()

    def _draw(self) -> None:
        wanted = self._message or self._standing
        if not wanted.is_same(self._shown):
            self._shown = wanted
            self.update(wanted)
