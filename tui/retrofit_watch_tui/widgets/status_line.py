"""The line above the keys: what just happened or, otherwise, what the user should know."""

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.render.text import WARNING
from retrofit_watch_tui.workers.background_reader import BackgroundReader

MESSAGE_SECONDS = 12


class StatusLine(Static):
    """A line that shows the latest message until it expires, and then the standing notices."""

    _message = _standing = _shown = Content()
    _expiry: Timer | None = None

    def say(self, text: str, warn: bool = False, stays: bool = False) -> None:
        """Show a message for a few seconds or, with `stays`, until the next one.

        `stays` is for news that the user may have walked away from.
        """
        if self._expiry:
            self._expiry.stop()
        expires = text and not stays
        self._expiry = self.set_timer(MESSAGE_SECONDS, lambda: self.say("")) if expires else None
        self._message = Content.styled(text, WARNING if warn else "")
        self._draw()

    def show_standing_notices(
        self, triage: Triage, reader: BackgroundReader, hint: str = ""
    ) -> None:
        """Set what shows when there is no message: any faults, and missed sessions or `hint`."""
        listing = triage.board.listing
        warnings = [
            *listing.unreadable[:1],
            triage.store_fault,
            triage.config_fault,
            triage.git_fault,
        ]
        warnings += triage.notices[:2]
        if skipped := listing.skipped:
            first = paths.base_name(skipped[0])
            warnings.append(f"Skipped {count(len(skipped), 'unreadable line')} ({first}).")
        offer = hint
        if reader.missed:
            sessions = count(len(reader.missed), "session")
            them = "them" if len(reader.missed) > 1 else "it"
            offer = f"Found {sessions} that the hook missed. s adds {them} to the queue."
        warning = safe_line(" ".join(text.rstrip(".") + "." for text in warnings if text), 400)
        self._standing = Content.assemble(
            (warning, WARNING), " " if warning and offer else "", offer
        )
        self._draw()

    def _draw(self) -> None:
        wanted = self._message or self._standing
        if not wanted.is_same(self._shown):
            self._shown = wanted
            self.update(wanted)
