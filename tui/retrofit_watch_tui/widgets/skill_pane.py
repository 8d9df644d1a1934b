"""The pane on the right in Skills: a skill's annotated text, with a cursor on its steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.message import Message

from retrofit_watch.skills.git_history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.views.skill_page import AnnotatedFile, SkillPage, StepCount
from retrofit_watch_tui.keymap import priority_bindings
from retrofit_watch_tui.render import annotated_skill as layout
from retrofit_watch_tui.render.text import MUTED, line
from retrofit_watch_tui.tabs.pattern_history import TimelineEvent
from retrofit_watch_tui.tabs.tab import CursorTarget
from retrofit_watch_tui.widgets.pane import Pane


@dataclass(frozen=True)
class SkillPaneContent:
    """Everything that is needed to draw a skill's page."""

    detail: SkillPage
    commits: Mapping[str, Commit]  # each version's commit
    said: list[TimelineEvent]  # the lessons, notes and last retro on the skill
    now: float


class SkillPane(Pane):
    """A pane that shows a skill's page, one of whose steps is the current one."""

    IS_SPACED = False
    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("j,down", "move(1)"), ("k,up", "move(-1)")
    )

    @dataclass
    class StepChanged(Message):
        """The message that another step has become the current one."""

    def __init__(self) -> None:
        super().__init__(id="skill")
        self.skill: Skill | None = None
        self._page_content: SkillPaneContent | None = None
        self._steps: dict[int, tuple[AnnotatedFile, StepCount]] = {}  # by the block's index
        self._current: tuple[str, int] | None = None  # the current step's file and line
        self._is_unfolded = False

    @property
    def target(self) -> CursorTarget:
        """The skill, with the current step's pattern and place if there is a step."""
        if self._marked not in self._steps or self._marked is None:
            return CursorTarget(self.skill)
        file, step = self._steps[self._marked]
        return CursorTarget(self.skill, step.pattern, place=(file.file, step.line))

    def switch_to(self, skill: Skill) -> None:
        """Clear the pane for another skill, until that skill's page has been read."""
        if skill != self.skill:
            self.skill = skill
            self._page_content = None
            self._current = None
            self._steps = {}
            self.border_title = Content(skill.title)
            self.show([[line("Reading…", MUTED)]])
            self.scroll_to_start()

    def present(self, content: SkillPaneContent) -> None:
        """Show a skill's page, unless the cursor has moved to another skill meanwhile."""
        if content.detail.summary.skill == self.skill:
            self._page_content = content
            self._draw()
            self.post_message(self.StepChanged())

    def toggle_fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._draw()
        self.reveal_marked(2)

    def step(self, by: int) -> None:
        """Move `by` steps, wrapping around. If the current step is out of sight, only show it."""
        if self._marked is None or self._marked not in self._steps:
            return
        blocks = list(self._steps)
        index = blocks.index(self._marked)
        if self.shows_marked:
            index = (index + by) % len(blocks)
        self._go_to(blocks[index])

    def action_move(self, by: int) -> None:
        """Go to the next step in that direction, or scroll if there is none."""
        ahead = [block for block in self._steps if (block - (self._marked or 0)) * by > 0]
        if ahead:
            self._go_to(ahead[0] if by > 0 else ahead[-1])
        else:
            self.scroll_relative(y=by, animate=False)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.block in self._steps:
            self._go_to(event.block)

    def on_resize(self) -> None:
        self._draw()  # the table of versions is laid out for the width

    def _go_to(self, block: int) -> None:
        """Make the step in this block the current one, and scroll to it."""
        file, step = self._steps[block]
        self._current = file.file, step.line
        self.mark(block)
        self.reveal_marked(2)
        self.post_message(self.StepChanged())

    def _draw(self) -> None:
        """Lay out the page, and mark the current step or else the one that failed most."""
        if (content := self._page_content) is None:
            return
        width = self.scrollable_content_region.width - 1
        is_unfolded = self._is_unfolded
        blocks = [
            layout.summary_block(
                content.detail, content.commits, content.said, content.now, width, is_unfolded
            )
        ]
        self._steps = {}
        for file in content.detail.pages:
            for block, step in layout.file_blocks(file, is_unfolded):
                if step:
                    self._steps[len(blocks)] = file, step
                blocks.append(block)

        def priority(block: int) -> tuple[bool, int, bool]:
            file, step = self._steps[block]
            return (file.file, step.line) == self._current, step.count.failing, bool(step.pattern)

        self.show(blocks, max(self._steps, key=priority, default=None))
