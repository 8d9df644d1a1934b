"""The triage screen: its layout, its keys, and the wiring between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from retrofit_watch import Problem
from retrofit_watch.evidence import markdown
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import disk
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.keymap import main_bindings
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.screens import lookups
from retrofit_watch_tui.screens.handover import Handover
from retrofit_watch_tui.screens.help import help_screen
from retrofit_watch_tui.screens.verdict import Verdict
from retrofit_watch_tui.tabs.history import HistoryTab
from retrofit_watch_tui.tabs.patterns import PatternsTab
from retrofit_watch_tui.tabs.query import Query
from retrofit_watch_tui.tabs.queue import QueueTab
from retrofit_watch_tui.tabs.tab import DIVIDER, Acts, Subject, Tab
from retrofit_watch_tui.widgets.detail import Detail
from retrofit_watch_tui.widgets.filter import FilterInput
from retrofit_watch_tui.widgets.pane import Pane
from retrofit_watch_tui.widgets.rows import RowList
from retrofit_watch_tui.widgets.status import StatusLine
from retrofit_watch_tui.widgets.topbar import TopBar
from retrofit_watch_tui.workers.jobs import Delivery, Jobs
from retrofit_watch_tui.workers.pace import Pace
from retrofit_watch_tui.workers.reader import Reader

POLL_SECONDS = 0.5


class Main(Screen[None]):
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = main_bindings()

    def __init__(self, triage: Triage, preferences: Preferences, pace: Pace, claude: str) -> None:
        super().__init__()
        self.triage, self.preferences = triage, preferences
        acts: Acts = []
        self.queue, self.history = QueueTab(triage, acts, preferences), HistoryTab(triage, acts)
        self.tabs: list[Tab] = [self.queue, PatternsTab(triage, acts), self.history]
        self.tab = self.tabs[0]
        self.jobs = Jobs(self, pace)
        self.reader = Reader(triage, str(preferences.folder), self.jobs, self.relist)
        self.handover = Handover(self.app, self.jobs, triage, claude)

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
        self.relist()
        self.call_after_refresh(self.reader.sweep)
        self.set_interval(POLL_SECONDS, self._poll)

    # Keeping the screen true to the board.

    def relist(self) -> None:
        tab, board = self.tab, self.triage.board
        for each in self.tabs:
            each.board = board
        keys = tab.keys(Query(self.filter.value))
        if tab.selected:
            tab.selected.intersection_update(tab.every_key())
        record = self.history.record() if tab is self.history else []
        self.record.show([rows.record(record)])
        self.record.display = bool(record)
        self.set_class(not (keys or record or self.filter.display), "empty")
        self.rows.border_title = tab.heading
        self.rows.show(keys, tab.cursor)
        self._show_cursor()
        self.top.show(board, self.tabs, tab)
        self.status.stand_by(self.triage, self.reader)

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.row(self.tab.row(key), width, key in self.tab.selected)

    def _show_cursor(self) -> None:
        tab = self.tab
        key = tab.cursor = self.rows.cursor
        if key is not None:
            subject = tab.subject(key)
        elif self.filter.value:
            subject = Subject("", [], ["Nothing matches the filter.", "escape clears it."])
        else:
            subject = Subject("", [], tab.when_empty())
        self.detail.present(key, subject)
        self.rows.border_subtitle = f"{len(tab.selected)} selected" if tab.selected else None
        self._read_current()

    def _read_current(self, again: bool = False) -> None:
        if case := self.detail.case:
            again = again or not (self.detail.surroundings or self.jobs.is_running("focus"))
            self.reader.focus(case.entry, self.detail.add_surroundings, again)

    def _poll(self) -> None:
        if self.triage.has_news() or self.tab.board is not self.triage.board:
            self.reader.sweep()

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
        self.reader.sweep()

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

    def action_show(self, index: int) -> None:
        self.tab = self.tabs[index]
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
        if self.tab.selected:
            self.tab.selected.clear()
            self.relist()
        else:
            await self.action_clear_filter()

    def action_order(self) -> None:
        self.preferences.toggle_order()
        self.action_show(0)

    def action_select(self) -> None:
        if self.tab.cursor and not self.tab.cursor.startswith(DIVIDER):
            self.tab.selected ^= {self.tab.cursor}
            self.rows.action_move(1)
            self.relist()

    def action_select_all(self) -> None:
        shown = {key for key in self.rows.keys if not key.startswith(DIVIDER)}
        self.tab.selected = set() if shown == self.tab.selected else shown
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
        if self.tab.toggle_fold():
            self.relist()
        else:
            self.detail.toggle_fold()

    def action_help(self) -> None:
        self.app.push_screen(help_screen())

    def action_conversation(self) -> None:
        if card := self.detail.card:
            with self._reporting():
                lookups.show_conversation(self.app, self.jobs, card)

    def action_changes(self) -> None:
        if case := self.detail.case:
            with self._reporting():
                lookups.show_changes(self.app, self.jobs, case.entry, self.detail.point)

    def action_edit(self) -> None:
        if case := self.detail.case:
            with self._reporting():
                self.status.say(self.handover.edit(case.entry, self.detail.point), warn=True)
            self._read_current(again=True)

    def action_copy(self) -> None:
        keys = self.tab.chosen()
        with self._reporting():
            found = [case.evidence for case in self.tab.cases(keys)]
            records = self.tab.records(keys)
            texts = [markdown.render(each.narrowed(records)) for each in found if each]
            if not texts:
                raise Problem("There is no evidence to copy.")
            self.app.copy_to_clipboard("\n".join(texts))
            self.status.say("Copied the evidence as Markdown.")

    # Deciding.

    def action_retro(self) -> None:
        tab, keys = self.tab, self.tab.chosen()
        if not keys:
            return
        title = (
            self.detail.subject.title if keys == [tab.cursor] else count(len(keys), "selected row")
        )

        def ask(status: int) -> None:
            self.status.say("")
            self._read_current(again=True)
            if tab is not self.history:
                self.app.push_screen(Verdict(title, status), answered)

        def answered(outcome: str | None) -> None:
            if outcome:
                self._decide(tab, keys, outcome)
            else:
                self.status.say("Still pending.")

        with self._reporting():
            self.handover.retro([case.entry for case in tab.cases(keys)], tab.records(keys), ask)
            self.status.say("Writing the brief…")

    def action_decide(self, outcome: str | None = None) -> None:
        if keys := self.tab.chosen():
            self._decide(self.tab, keys, outcome)

    def action_undo(self) -> None:
        with self._changing():
            self.status.say(self.tab.undo())

    def action_mute(self) -> None:
        with self._changing():
            self.status.say(self.tab.toggle_muted(self.detail.card))

    def action_add_found(self) -> None:
        with self._changing():
            if not (self.reader.found and self.tab.board.data_dirs):
                raise Problem("No session that the hook missed has been found.")
            added = self.triage.add(self.reader.found)
            self.reader.found = []
            self.status.say(f"Queued {count(len(added), 'session')}.")

    def _decide(self, tab: Tab, keys: list[str], outcome: str | None) -> None:
        with self._changing():
            self.status.say(tab.decide(keys, Outcome.named(outcome)))
