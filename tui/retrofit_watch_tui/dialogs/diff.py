"""Shows a proposed edit, for the user to accept or reject."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render import proposed_edit
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane

_KEYS_THAT_WRITE = ("enter", "c")


class DiffDialog(Dialog[tuple[str, bool]]):
    """A diff that answers with the key pressed, and whether to change identical copies too."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        *((key, f"choose('{key}')") for key in ("enter", "escape", *"cmaepxowY"))
    )

    def __init__(
        self,
        proposal: Proposal,
        message: str,
        busy: str,
        obstacle: Callable[[bool], str],
        then: Callable[[tuple[str, bool]], object],
    ) -> None:
        """Show the proposal with its commit `message`. `busy` warns of running sessions.

        `obstacle` returns why the edit could not be committed, with or without the copies.
        """
        super().__init__(then)
        self._proposal = proposal
        self._message = message
        self._busy = busy
        self._find_obstacle = obstacle
        self._pane = Pane()
        self._keys = KeyBar()
        self._with_copies = True
        self._obstacle = ""
        self._is_read = False  # whether the diff's end has been on screen

    @property
    def _can_commit(self) -> bool:
        return not (self._proposal.barred_by or self._obstacle)

    def compose(self) -> ComposeResult:
        verb = "File a finding on" if self._proposal.edit.is_a_finding else "Mend"
        self._pane.border_title = Content(f"{verb} {self._proposal.target.skill.name}")
        yield self._pane
        yield self._keys

    def on_mount(self) -> None:
        self._draw()
        self.watch(self._pane, "scroll_y", self._update_keys, init=False)

    def on_resize(self) -> None:
        self.call_after_refresh(self._update_keys)

    async def action_choose(self, key: str) -> None:
        """Act on a key if it is on offer. A key that writes first pages to the diff's end."""
        self._update_keys()
        if key not in (*self._labels(), *self._keys_in_the_text()):
            return
        if key == "o":
            self._with_copies = not self._with_copies
            self._draw()
        elif key in _KEYS_THAT_WRITE and not self._is_read:  # nothing is written unseen
            self._pane.scroll_one_page()
        else:
            await self.answer((key, self._with_copies))

    def _draw(self) -> None:
        proposal = self._proposal
        with_copies = self._with_copies
        self._obstacle = "" if proposal.barred_by else self._find_obstacle(with_copies)
        blocks = proposed_edit.blocks(proposal, with_copies, self._busy, self._obstacle)
        if self._can_commit:
            blocks.append(proposed_edit.commit_message(self._message))
        self._pane.show(blocks)
        self._update_keys()

    def _update_keys(self) -> None:
        """Note whether the diff has been read to its end, and redraw the footer."""
        self._is_read |= self._pane.shows_its_end
        labels = self._labels().items()
        self._keys.show(
            [
                FooterKey(key.replace("escape", "esc"), label, f"choose('{key}')")
                for key, label in labels
            ]
        )

    def _keys_in_the_text(self) -> list[str]:
        """List the keys that the pane names, for which the bar has no room."""
        keys = []
        if self._can_commit:
            keys.append("m")
        if proposed_edit.can_move(self._proposal):
            keys.append("w")
        return keys

    def _labels(self) -> dict[str, str]:
        """Return the footer's label for each key that is on offer."""
        if self._proposal.barred_by:
            return {
                "Y": "Copy a report for its author",
                "a": "Ask again",
                "x": "Reject",
                "escape": "Back",
            }
        edit = self._proposal.edit
        skill = self._proposal.target.skill
        labels = {
            "enter": "Apply" if self._is_read else "Read on",
            "c": "" if self._obstacle else "Commit",
            "a": "Ask claude" if edit.is_a_plain_item else "Ask again",
            "e": "Edit",
            "p": f"Mend the {skill.kind}" if edit.is_a_finding and skill.kit else "",
            "x": "Reject",
            "o": "Copies" if self._proposal.copies else "",
            "escape": "Back",
        }
        return {key: label for key, label in labels.items() if label}
