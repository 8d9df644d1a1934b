"""The one screen on which an edit is read, and accepted or not."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import Offer, in_order
from retrofit_watch_tui.render import edit as layout
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane

_WRITING = ("enter", "c")


class Diff(Dialog[tuple[str, bool]]):
    """It answers with the key, and whether the copies go along."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(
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
        """`message` is that of its commit, and `busy` warns of running sessions.

        `obstacle` says why it could not be committed, with or without the copies.
        """
        super().__init__(then)
        self._proposal, self._busy, self._obstacle_to = proposal, busy, obstacle
        self._pane, self._keys, self._message = Pane(), KeyBar(), message
        self._with_copies, self._obstacle, self._is_read = True, "", False

    @property
    def _can_commit(self) -> bool:
        return not (self._proposal.barred_by or self._obstacle)

    def compose(self) -> ComposeResult:
        verb = "File a finding on" if self._proposal.edit.is_a_finding else "Mend"
        self._pane.border_title = Content(f"{verb} {self._proposal.target.skill.name}")
        yield from (self._pane, self._keys)

    def on_mount(self) -> None:
        self._draw()
        self.watch(self._pane, "scroll_y", self._follow, init=False)

    def on_resize(self) -> None:
        self.call_after_refresh(self._follow)

    async def action_choose(self, key: str) -> None:
        self._follow()
        if key not in (*self._labels(), *self._keys_in_the_text()):
            return
        if key == "o":
            self._with_copies = not self._with_copies
            self._draw()
        elif key in _WRITING and not self._is_read:  # nothing is written unseen
            self._pane.read_on()
        else:
            await self.answer((key, self._with_copies))

    def _draw(self) -> None:
        proposal, with_copies = self._proposal, self._with_copies
        self._obstacle = "" if proposal.barred_by else self._obstacle_to(with_copies)
        blocks = layout.blocks(proposal, with_copies, self._busy, self._obstacle)
        if self._can_commit:
            blocks.append(layout.commit_message(self._message))
        self._pane.show(blocks)
        self._follow()

    def _follow(self) -> None:
        self._is_read |= self._pane.shows_its_end
        labels = self._labels().items()
        self._keys.show([Offer(k.replace("escape", "esc"), e, f"choose('{k}')") for k, e in labels])

    def _keys_in_the_text(self) -> list[str]:
        """List the keys that the pane names, for which the bar has no room."""
        return ["m"] * self._can_commit + ["w"] * layout.can_move(self._proposal)

    def _labels(self) -> dict[str, str]:
        if self._proposal.barred_by:
            return {
                "Y": "Copy a report for its author",
                "a": "Ask again",
                "x": "Reject",
                "escape": "Back",
            }
        edit, skill = self._proposal.edit, self._proposal.target.skill
        labels = {
            "enter": "Apply" if self._is_read else "Read on",
            "c": "Commit" * (not self._obstacle),
            "a": "Ask claude" if edit.is_a_plain_item else "Ask again",
            "e": "Edit",
            "p": f"Mend the {skill.kind}" if edit.is_a_finding and skill.kit else "",
            "x": "Reject",
            "o": "Copies" * bool(self._proposal.copies),
            "escape": "Back",
        }
        return {key: label for key, label in labels.items() if label}
