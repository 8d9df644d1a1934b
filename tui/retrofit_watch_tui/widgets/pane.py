"""The scrolling text widget that the panes and the dialogs are built on."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from retrofit_watch_tui.render.text import MUTED, Block, Paragraph

ASIDE_EDGE = 72  # on a wide screen, an aside stays near its heading


class Pane(ScrollView, can_focus=True):
    """A scrolling text in blocks, one of which can be marked as the current one."""

    ALLOW_SELECT = False
    IS_SPACED = True  # whether a blank line goes between blocks
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]

    @dataclass
    class Clicked(Message):
        """The message that the block with this index was clicked."""

        block: int

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._blocks: Sequence[Block] = ()
        self._marked: int | None = None
        self._lines: list[tuple[int | None, Content]] = []  # (block's index, wrapped line)
        self._strips: dict[int, Strip] = {}
        self._width = 0

    @property
    def text(self) -> str:
        """All the text that the pane holds, unwrapped."""
        lines = []
        for block in self._blocks:
            for paragraph in block:
                aside = f"  {paragraph.aside}" if paragraph.aside else ""
                lines.append(paragraph.lead + paragraph.text.plain + aside)
        return "\n".join(lines)

    def show(self, blocks: Sequence[Block], marked: int | None = None) -> None:
        """Replace the pane's text, and mark the block whose index is `marked`."""
        self._blocks = blocks
        self._marked = marked
        self._wrap()

    @property
    def shows_marked(self) -> bool:
        """Whether any line of the marked block is in sight."""
        top = self.scroll_offset.y
        return any(block == self._marked for block, _ in self._lines[top : top + self.size.height])

    @property
    def shows_its_end(self) -> bool:
        """Whether the last line is in sight, which is False until the pane has been laid out."""
        return bool(self._width) and self.scroll_offset.y + self.size.height >= len(self._lines)

    def mark(self, block: int) -> None:
        self._marked = block
        self._strips.clear()
        self.refresh()

    def scroll_one_page(self) -> None:
        """Scroll by a page, keeping the last line in sight."""
        self.scroll_relative(y=self.size.height - 1, animate=False, immediate=True)

    def scroll_to_start(self) -> None:
        self.scroll_to(y=0, animate=False, immediate=True)

    def reveal_marked(self, context: int = 0) -> None:
        """Show the marked block with `context` lines around it, or its top if it is too tall."""
        rows = [y for y, (block, _) in enumerate(self._lines) if block == self._marked]
        if rows and self._marked is not None:
            top = max(0, rows[0] - context)
            height = min(rows[-1] + 1 + context - top, self.size.height)
            self.scroll_to_region(Region(0, top, 1, height), animate=False, immediate=True)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_resize(self) -> None:
        if self._width != self.scrollable_content_region.width:
            self._wrap()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        y = offset.y + self.scroll_offset.y if offset else len(self._lines)
        if y < len(self._lines) and (block := self._lines[y][0]) is not None:
            self.post_message(self.Clicked(block))

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= len(self._lines):
            return Strip.blank(self._width, self.rich_style)
        if y not in self._strips:
            block, line = self._lines[y]
            is_marked = block is not None and block == self._marked
            line = Content.styled("▌" if is_marked else " ", "$primary") + line
            strips = Visual.to_strips(self, line, self._width, 1, self.visual_style, pad=True)
            self._strips[y] = strips[0]
        return self._strips[y]

    def _wrap(self) -> None:
        """Wrap every block to the pane's present width, and redraw."""
        self._width = self.scrollable_content_region.width
        self._lines = []
        for index, block in enumerate(self._blocks if self._width else ()):
            if self._lines and self.IS_SPACED:
                self._lines.append((None, Content()))
            for paragraph in block:
                self._lines += [
                    (index, line) for line in _wrap_paragraph(paragraph, self._width - 1)
                ]
        self._strips.clear()
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()


def _wrap_paragraph(paragraph: Paragraph, width: int) -> list[Content]:
    """Break a paragraph into lines of `width` cells, with its lead and its aside."""
    indent = len(paragraph.lead)
    text = paragraph.text.expand_tabs(4)
    room = max(width - indent, 4)
    if paragraph.aside:
        aside = Content.styled(paragraph.aside, MUTED)
        gap = max(2, min(room - 1, ASIDE_EDGE) - text.cell_length - aside.cell_length)
        text += " " * gap + aside
    lines = [text] if text.cell_length <= room and "\n" not in text.plain else text.wrap(room)
    if 0 < paragraph.max_lines < len(lines):
        lines = _cut(lines, paragraph, room)
    leads = [paragraph.lead] + [" " * indent] * (len(lines) - 1)
    return [
        Content.styled(lead, paragraph.lead_style) + line
        for lead, line in zip(leads, lines, strict=False)
    ]


def _cut(lines: list[Content], paragraph: Paragraph, width: int) -> list[Content]:
    """Keep as many of a paragraph's wrapped lines as it may take, those with its focus if any."""
    # Wrapping drops white space, so places are counted without it.
    plain = paragraph.text.plain
    end_of_focus = len("".join(plain[: plain.find(paragraph.focus) + len(paragraph.focus)].split()))
    ends = list(accumulate(len("".join(line.plain.split())) for line in lines))
    first = max(0, bisect_left(ends, end_of_focus) + 1 - paragraph.max_lines)
    if paragraph.focus not in plain:
        first = 0
    kept = lines[first : first + paragraph.max_lines]
    if first:
        kept[0] = "…" + kept[0][max(0, kept[0].cell_length + 1 - width) :]
    if first + len(kept) < len(lines):
        kept[-1] = kept[-1].rstrip().truncate(width - 1) + "…"
    return kept
