"""The list on the left, in which each row takes two lines."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from retrofit_watch_tui.keymap import priority_bindings
from retrofit_watch_tui.render.rows import title

ROW_HEIGHT = 2


class RowList(ScrollView, can_focus=True):
    """A list that knows its rows by key, so the cursor stays on its row as the list changes."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = priority_bindings(
        ("j,down", "move(1)"),
        ("k,up", "move(-1)"),
        ("pagedown", "page(1)"),
        ("pageup", "page(-1)"),
        ("g,home", "go_to(0)"),
        ("G,end", "go_to(-1)"),
    )

    def __init__(
        self, draw: Callable[[str, int], Content], on_move: Callable[[], object] | None = None
    ) -> None:
        """Draw each row with `draw(key, width)`, and call `on_move` when the cursor moves.

        `on_move` is a call, not a message, so that the next key already acts on the new row.
        """
        super().__init__()
        self._draw = draw
        self._on_move = on_move
        self._index = 0
        self._strips: dict[int, list[Strip]] = {}
        self.keys: list[str] = []
        self._heading = "", ""

    @property
    def cursor(self) -> str | None:
        """The key of the row under the cursor."""
        return self.keys[self._index] if self.keys else None

    def show(self, keys: list[str], cursor: str | None) -> None:
        """List these rows. If the cursor's row is gone, move to the next one that is left."""
        present = {key: index for index, key in enumerate(keys)}
        candidates = [cursor]
        if cursor is not None and cursor == self.cursor:
            candidates += [*self.keys[self._index :], *reversed(self.keys[: self._index])]
        index = next((present[key] for key in candidates if key in present), 0)
        self.keys = keys
        self.virtual_size = Size(0, len(keys) * ROW_HEIGHT)
        if index != self._index:
            self._index = index
            self.call_after_refresh(self._reveal_cursor)
        self.redraw()

    def set_heading(self, name: str, columns: str) -> None:
        self._heading = name, columns
        self.border_title = title(name, columns, self.size.width - 4)

    def scroll_cursor_to_top(self) -> None:
        self.scroll_to(y=self._index * ROW_HEIGHT, animate=False)

    def redraw(self) -> None:
        self._strips.clear()
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_resize(self) -> None:
        self.set_heading(*self._heading)
        self.redraw()
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := (offset.y + self.scroll_offset.y) // ROW_HEIGHT) < len(self.keys):
            self.action_go_to(index)

    def action_move(self, rows: int) -> None:
        self.action_go_to(max(0, min(self._index + rows, len(self.keys) - 1)))

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height // ROW_HEIGHT))

    def action_go_to(self, index: int) -> None:
        """Put the cursor on the row with this index. A negative index counts from the end."""
        if self.keys and (index := index % len(self.keys)) != self._index:
            self._strips.pop(self._index, None)
            self._strips.pop(index, None)
            self._index = index
            self._reveal_cursor()
            self.refresh()
            if self._on_move:
                self._on_move()

    def render_line(self, y: int) -> Strip:
        index, line = divmod(y + self.scroll_offset.y, ROW_HEIGHT)
        width = self.scrollable_content_region.width
        if index >= len(self.keys) or width < 4:
            return Strip.blank(width, self.rich_style)
        strips = self._strips.get(index)
        if strips is None or strips[0].cell_length != width:
            strips = self._strips[index] = self._render_row(index, width)
        return strips[line]

    def _render_row(self, index: int, width: int) -> list[Strip]:
        is_cursor = index == self._index
        style = self.get_visual_style("rows--cursor") if is_cursor else self.visual_style
        bar = Content.styled("▌" if is_cursor else " ", "$primary")
        lines = self._draw(self.keys[index], width - 2).split(allow_blank=True)
        row = Content("\n").join(bar + line for line in lines)
        return Visual.to_strips(self, row, width, ROW_HEIGHT, style, pad=True)

    def _reveal_cursor(self) -> None:
        region = Region(0, self._index * ROW_HEIGHT, 1, ROW_HEIGHT)
        self.scroll_to_region(region, animate=False, immediate=True)
