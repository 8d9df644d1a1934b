"""The triage screen: its layout, its keys, and the wiring between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from retrofit_watch import Problem
from retrofit_watch.system import disk
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage import scan
from retrofit_watch_tui import render
from retrofit_watch_tui.background import Background
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.decisions import LOCK_SECONDS
from retrofit_watch_tui.errands import Errands
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.jobs import Delivery, Jobs
from retrofit_watch_tui.pace import Pace
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.query import Query
from retrofit_watch_tui.screens.help import help_screen
from retrofit_watch_tui.screens.verdict import Verdict
from retrofit_watch_tui.views.history import HistoryView
from retrofit_watch_tui.views.patterns import PatternsView, toggle_muted
from retrofit_watch_tui.views.queue import QueueView
from retrofit_watch_tui.views.view import Subject, View, entries
from retrofit_watch_tui.widgets.bindings import in_order
from retrofit_watch_tui.widgets.detail import Detail
from retrofit_watch_tui.widgets.filter import FilterInput
from retrofit_watch_tui.widgets.pane import Pane
from retrofit_watch_tui.widgets.rows import RowList
from retrofit_watch_tui.widgets.status import StatusLine
from retrofit_watch_tui.widgets.topbar import TopBar

POLL_SECONDS = 0.5


class Main(Screen[None]):
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        ("r", "retro", "Retro"),
        ("d", "decide", "Done"),
        ("u", "undo", "Undo"),
        ("n", "step(1)", "Next point"),
        ("e", "edit", "Edit skill"),
        ("slash", "filter", "Filter"),
        ("question_mark", "help", "Help"),
        ("q", "app.quit", "Quit"),
        ("l", "decide('lessons')"),
        ("x", "decide('none')"),
        ("m", "mute"),
        ("s", "add_found"),
        ("N", "step(-1)"),
        ("enter", "conversation"),
        ("f", "fold"),
        ("c", "changes"),
        ("y", "copy"),
        ("1", "show(0)"),
        ("2", "show(1)"),
        ("3", "show(2)"),
        ("o", "order"),
        ("space", "select"),
        ("a", "select_all"),
        ("A", "select_hopeless"),
        ("enter,down,tab", "leave_filter", "To the rows"),
        ("escape", "clear_filter", "Clear"),
        ("escape", "clear"),
    )

    def __init__(self, board: Board, preferences: Preferences, pace: Pace, claude: str) -> None:
        super().__init__()
        self.board, self.preferences = board, preferences
        self.queue, self.history = QueueView(board, preferences), HistoryView(board)
        self.views: list[View] = [self.queue, PatternsView(board), self.history]
        self.view = self.views[0]
        self.jobs = Jobs(self, pace)
        self.background = Background(board, self.jobs, self.relist)
        self.errands = Errands(self.app, self.jobs, self.background.library, claude)

        self.top = TopBar()
        self.rows = RowList(self._draw_row, on_move=self._show_cursor)
        self.filter = FilterInput()
        self.record = Pane(id="record")
        self.detail = Detail()
        self.status = StatusLine()

    def compose(self) -> ComposeResult:
        yield self.top
        with Horizontal():
            with Vertical(id="left"):
                yield from (self.rows, self.filter, self.record)
            yield self.detail
        yield self.status
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.record.border_title = "Retros by skill"
        self.board.refresh()
        self.relist()
        self.call_after_refresh(self.background.sweep)
        self.set_interval(POLL_SECONDS, self._poll)

    # Keeping the screen true to the board.

    def relist(self) -> None:
        view = self.view
        keys = view.keys(Query(self.filter.value))
        if view.selected:
            view.selected.intersection_update(view.keys(Query("")))
        record = self.history.record() if view is self.history else []
        self.record.show([render.record(record)])
        self.record.display = bool(record)
        self.set_class(not (keys or record or self.filter.display), "empty")
        self.rows.border_title = view.heading
        self.rows.show(keys, view.cursor)
        self._show_cursor()
        self.top.show(self.board, self.views, view)
        self.status.stand_by(self.board, self.background)

    def _draw_row(self, key: str, width: int) -> Content:
        return render.row(self.view.row(key), width, key in self.view.selected)

    def _show_cursor(self) -> None:
        view = self.view
        key = view.cursor = self.rows.cursor
        if key is not None:
            subject = view.subject(key)
        elif self.filter.value:
            subject = Subject("", [], ["Nothing matches the filter.", "escape clears it."])
        else:
            subject = Subject("", [], view.when_empty())
        self.detail.present(key, subject)
        self.rows.border_subtitle = f"{len(view.selected)} selected" if view.selected else None
        self._read_current()

    def _read_current(self, again: bool = False) -> None:
        if item := self.detail.item:
            again = again or not (self.detail.surroundings or self.jobs.is_running("focus"))
            self.background.focus(item, self.detail.add_context, again)

    def _poll(self) -> None:
        if self.board.refresh():
            self.relist()
            self.background.sweep()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (Problem, OSError) as error:
            self.status.say(safe_line(disk.explain(error), 500), warn=True)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._reporting():
            yield
        self.relist()
        self.background.sweep()

    def on_delivery(self, message: Delivery) -> None:
        with self._reporting():
            message.deliver()

    def on_detail_stepped(self) -> None:
        self._read_current()

    def on_input_changed(self) -> None:
        self.relist()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Keys mean something else while the user types in the filter."""
        is_typing = self.focused is self.filter
        if action in ("leave_filter", "clear_filter"):
            return is_typing
        return not (is_typing and action in ("conversation", "filter"))

    # Finding.

    def action_show(self, tab: int) -> None:
        self.view = self.views[tab]
        self.relist()
        self.set_focus(self.rows)

    def action_filter(self) -> None:
        self.filter.display = True
        self.relist()
        self.set_focus(self.filter)

    async def action_leave_filter(self) -> None:
        await self.filter.catch_up()
        self.filter.display = bool(self.filter.value)
        self.set_focus(self.rows)
        self.relist()

    async def action_clear_filter(self) -> None:
        await self.filter.catch_up()
        self.filter.value = ""
        await self.action_leave_filter()

    async def action_clear(self) -> None:
        if self.view.selected:
            self.view.selected.clear()
            self.relist()
        else:
            await self.action_clear_filter()

    def action_order(self) -> None:
        self.preferences.newest_first = not self.preferences.newest_first
        self.preferences.save()
        self.action_show(0)

    def action_select(self) -> None:
        if self.view.cursor:
            self.view.selected ^= {self.view.cursor}
            self.rows.action_move(1)
            self.relist()

    def action_select_all(self) -> None:
        shown = set(self.rows.keys)
        self.view.selected = set() if shown == self.view.selected else shown
        self.relist()

    def action_select_hopeless(self) -> None:
        self.queue.selected = self.queue.hopeless(self.queue.keys(Query(self.filter.value)))
        found = entries(len(self.queue.selected))
        self.status.say(f"Selected {found} with only noise, or no evidence left.")
        self.queue.cursor = next(iter(self.queue.chosen()), self.queue.cursor)
        self.action_show(0)
        self.rows.scroll_cursor_to_top()

    # Reading.

    def action_step(self, by: int) -> None:
        self.detail.step(by)

    def action_fold(self) -> None:
        self.detail.toggle_fold()

    def action_help(self) -> None:
        self.app.push_screen(help_screen())

    def action_conversation(self) -> None:
        if card := self.detail.card:
            with self._reporting():
                self.errands.conversation(card.item, card.point)

    def action_changes(self) -> None:
        if item := self.detail.item:
            with self._reporting():
                self.errands.changes(item, self.detail.point)

    def action_edit(self) -> None:
        if item := self.detail.item:
            with self._reporting():
                self.status.say(self.errands.edit(item, self.detail.point), warn=True)
            self._read_current(again=True)

    def action_copy(self) -> None:
        keys = self.view.chosen()
        with self._reporting():
            self.status.say(self.errands.copy(self._items(keys), partial(self.view.is_about, keys)))

    # Deciding.

    def action_retro(self) -> None:
        view, keys = self.view, self.view.chosen()
        if not keys:
            return
        title = (
            self.detail.subject.title if keys == [view.cursor] else count(len(keys), "selected row")
        )

        def ask(status: int) -> None:
            self.status.say("")
            self._read_current(again=True)
            if view is not self.history:
                self.app.push_screen(Verdict(title, status), answered)

        def answered(outcome: str | None) -> None:
            if outcome:
                self._decide(view, keys, outcome)
            else:
                self.status.say("Still pending.")

        with self._reporting():
            self.errands.retro(self._items(keys), partial(view.is_about, keys), ask)
            self.status.say("Writing the brief…")

    def action_decide(self, outcome: str | None = None) -> None:
        if keys := self.view.chosen():
            self._decide(self.view, keys, outcome)

    def action_undo(self) -> None:
        with self._changing():
            self.status.say(self.view.undo())

    def action_mute(self) -> None:
        with self._changing():
            self.status.say(toggle_muted(self.board, self.view.pattern_keys(self.detail.card)))

    def action_add_found(self) -> None:
        with self._changing():
            if not (self.background.found and self.board.data_dirs):
                raise Problem("No session that the hook missed has been found.")
            added = scan.add(self.background.found, self.board.data_dirs, LOCK_SECONDS)
            self.background.found = []
            self.board.refresh()
            self.status.say(f"Queued {count(len(added), 'session')}.")

    def _decide(self, view: View, keys: list[str], outcome: str | None) -> None:
        with self._changing():
            self.status.say(view.decide(keys, outcome))

    def _items(self, keys: list[str]) -> list[Item]:
        return list(dict.fromkeys(item for key in keys for item in self.view.subject(key).items))
