"""Shows a proposed edit, for the user to accept or reject."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch_tui.dialogs.dialog import Dialog
from retrofit_watch_tui.keymap import FooterKey, priority_bindings
from retrofit_watch_tui.render import proposed_edit
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane

_KEYS_THAT_WRITE = ("enter", "c")


class DiffAnswer(NamedTuple):
    key: str
    proposal: Proposal  # less the other lines that the user left out
    with_copies: bool


class DiffDialog(Dialog[DiffAnswer]):
    """A diff, in which the user can leave out the copies, or any of the other lines."""

    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        *((key, f"choose('{key}')") for key in ("enter", "escape", *"cmaepxowY")),
        ("n", "step(1)"),
        ("N", "step(-1)"),
        ("space", "toggle_line"),
    )

    def __init__(
        self,
        proposal: Proposal,
        message: str,
        busy: str,
        then: Callable[[DiffAnswer], object],
    ) -> None:
        """Show the proposal with its commit `message`. `busy` warns of running sessions."""
        super().__init__(then)
        self._proposal = proposal
        self._message = message
        self._busy = busy
        self._pane = Pane()
        self._keys = KeyBar()
        self._with_copies = True
        self._obstacle = ""  # why the edit could not be committed
        self._line_index: int | None = None  # the other line that `space` acts on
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
            await self.answer(DiffAnswer(key, self._proposal, self._with_copies))

    def action_step(self, by: int) -> None:
        """Mark the next or the previous of the other lines."""
        if lines := self._proposal.line_edits:
            index = min(by, 0) if self._line_index is None else self._line_index + by
            self._line_index = index % len(lines)
            self._draw()
            self._pane.reveal_marked()

    def action_toggle_line(self) -> None:
        """Leave out the marked line, or take it in again."""
        if self._line_index is None:
            self.action_step(1)
        elif self._with_copies:
            place = self._proposal.line_edits[self._line_index].line.place
            self._proposal = replace(self._proposal, left_out=self._proposal.left_out ^ {place})
            self._draw()

    def _draw(self) -> None:
        proposal = self._proposal
        with_copies = self._with_copies
        if not proposal.barred_by:
            files = [revision.file.path for revision in proposal.changes(with_copies)]
            self._obstacle = commit_checks.find_commit_obstacle(files)
        blocks = proposed_edit.blocks(proposal, with_copies, self._busy, self._obstacle)
        marked = None if self._line_index is None else len(blocks) + self._line_index
        for edit in proposal.line_edits:
            is_left_out = not with_copies or edit.line.place in proposal.left_out
            blocks.append(proposed_edit.other_line_block(edit, is_left_out))
        blocks += proposed_edit.copies_blocks(proposal)
        if self._can_commit:
            blocks.append(proposed_edit.commit_message(self._message))
        self._pane.show(blocks, marked)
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
            "o": "Copies" if self._proposal.copies or self._proposal.line_edits else "",
            "escape": "Back",
        }
        return {key: label for key, label in labels.items() if label}
