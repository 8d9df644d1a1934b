"""The pane on the right in Skills: a skill's annotated text, with a cursor on its steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import BindingType
from textual.content import Content
from textual.message import Message

from retrofit_watch.skills.history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.views.skill_page import AnnotatedFile, SkillPage, StepCount
from retrofit_watch_tui.keymap import in_order
from retrofit_watch_tui.render import annotated_skill as layout
from retrofit_watch_tui.render.text import MUTED, line
from retrofit_watch_tui.tabs.memory import Moment
from retrofit_watch_tui.tabs.tab import Aim
from retrofit_watch_tui.widgets.pane import Pane


@dataclass(frozen=True)
class Shown:
    detail: SkillPage
    commits: Mapping[str, Commit]  # by version
    said: list[Moment]
    now: float


class SkillPane(Pane):
    IS_SPACED = False
    BINDINGS: ClassVar[list[BindingType]] = in_order(("j,down", "move(1)"), ("k,up", "move(-1)"))

    @dataclass
    class Stepped(Message):
        """Another step is the current one."""

    def __init__(self) -> None:
        super().__init__(id="skill")
        self.skill: Skill | None = None
        self._shown: Shown | None = None
        self._steps: dict[int, tuple[AnnotatedFile, StepCount]] = {}  # by block
        self._current: tuple[str, int] | None = None  # its file and line
        self._is_unfolded = False

    @property
    def aim(self) -> Aim:
        if self._marked not in self._steps or self._marked is None:
            return Aim(self.skill)
        page, step = self._steps[self._marked]
        return Aim(self.skill, step.pattern, place=(page.file, step.line))

    def turn_to(self, skill: Skill) -> None:
        if skill != self.skill:
            self.skill, self._shown, self._current, self._steps = skill, None, None, {}
            self.border_title = Content(skill.title)
            self.show([[line("Reading…", MUTED)]])
            self.rewind()

    def present(self, shown: Shown) -> None:
        if shown.detail.summary.skill == self.skill:
            self._shown = shown
            self._draw()
            self.post_message(self.Stepped())

    def toggle_fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._draw()
        self.reveal_marked(2)

    def step(self, by: int) -> None:
        """Round and round. The first press shows the current step, if it is out of sight."""
        blocks = list(self._steps)
        if self._marked in self._steps and self._marked is not None:
            self._go_to(blocks[(blocks.index(self._marked) + by * self.shows_marked) % len(blocks)])

    def action_move(self, by: int) -> None:
        later = [each for each in self._steps if (each - (self._marked or 0)) * by > 0]
        if later:
            self._go_to(later[0] if by > 0 else later[-1])
        else:
            self.scroll_relative(y=by, animate=False)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        if event.block in self._steps:
            self._go_to(event.block)

    def on_resize(self) -> None:
        self._draw()  # the table of versions is laid out for the width

    def _go_to(self, block: int) -> None:
        page, step = self._steps[block]
        self._current = page.file, step.line
        self.mark(block)
        self.reveal_marked(2)
        self.post_message(self.Stepped())

    def _draw(self) -> None:
        if (shown := self._shown) is None:
            return
        width, is_unfolded = self.scrollable_content_region.width - 1, self._is_unfolded
        blocks = [
            layout.head(shown.detail, shown.commits, shown.said, shown.now, width, is_unfolded)
        ]
        self._steps = {}
        for page in shown.detail.pages:
            for block, step in layout.text(page, is_unfolded):
                if step:
                    self._steps[len(blocks)] = page, step
                blocks.append(block)

        def interest(block: int) -> tuple[bool, int, bool]:
            page, step = self._steps[block]
            return (page.file, step.line) == self._current, step.count.failing, bool(step.pattern)

        self.show(blocks, max(self._steps, key=interest, default=None))
