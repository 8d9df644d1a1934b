"""The main screen: its layout, and the wiring between its keys, its lists and its panes."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills import plugins
from retrofit_watch.skills.history import Commit
from retrofit_watch.system import paths
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import review_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views.skill_page import SkillPage
from retrofit_watch_tui import keymap
from retrofit_watch_tui.actions import adopting, editing, lookups, mending, palette, retros
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.actions.reviewing import Reviews
from retrofit_watch_tui.dialogs.help import help_screen
from retrofit_watch_tui.external.model import Model
from retrofit_watch_tui.keymap import Offer
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs import memory
from retrofit_watch_tui.tabs.history import HistoryTab
from retrofit_watch_tui.tabs.patterns import PatternsTab
from retrofit_watch_tui.tabs.query import HINT, Query
from retrofit_watch_tui.tabs.queue import QueueTab
from retrofit_watch_tui.tabs.skills import SkillsTab
from retrofit_watch_tui.tabs.tab import DIVIDER, Acts, Aim, Subject, Tab
from retrofit_watch_tui.widgets.detail import Detail
from retrofit_watch_tui.widgets.field import Field
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane
from retrofit_watch_tui.widgets.rows import RowList
from retrofit_watch_tui.widgets.skill_pane import Shown, SkillPane
from retrofit_watch_tui.widgets.status import StatusLine
from retrofit_watch_tui.widgets.topbar import TopBar
from retrofit_watch_tui.workers.jobs import Delivery, Jobs
from retrofit_watch_tui.workers.pace import Pace
from retrofit_watch_tui.workers.reader import Reader

POLL_SECONDS = 0.5
WITHOUT_THE_PLUGIN = (
    "The plugin would add live retros, and queue runs as they end. In its clone, run: claude "
    "plugin marketplace add ./ && claude plugin install retrofit-watch"
)
WHILE_TYPING = [
    Offer("enter", "To the rows", "leave_filter"),
    Offer("esc", "Clear", "clear_filter"),
]


class Main(Screen[None]):
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = keymap.main_bindings()

    def __init__(
        self, triage: Triage, preferences: Preferences, pace: Pace, claude: str, model: Model
    ) -> None:
        super().__init__()
        self.triage, self.preferences, self._claude = triage, preferences, claude
        acts: Acts = []
        self.queue, self.patterns = QueueTab(triage, acts, preferences), PatternsTab(triage, acts)
        self.history, self.skills = HistoryTab(triage, acts), SkillsTab(triage, acts)
        self.tabs: list[Tab] = [self.queue, self.patterns, self.history, self.skills]
        self.tab = self.tabs[0]
        self.is_untouched = True  # no key has been pressed, so the best place to be may change

        self.top, self.status, self.keybar = TopBar(), StatusLine(), KeyBar()
        self.rows = RowList(self._draw_row, on_move=self._show_cursor)
        self.filter, self.record = Field("Filter", HINT), Pane(id="record")
        self.detail, self.skill_pane = Detail(), SkillPane()
        self.filter.display = self.skill_pane.display = False

        self.jobs = Jobs(self, pace)
        self.reader = Reader(triage, self.jobs, self.relist)
        self.desk = Desk(self.app, triage, self.jobs, self.status, self._changed, model)
        self.reviews = Reviews(self.desk, self.relist)

    def compose(self) -> ComposeResult:
        yield self.top
        with Horizontal():
            with Vertical(id="left"):
                yield from (self.rows, self.filter, self.record)
            yield from (self.detail, self.skill_pane)
        yield from (self.status, self.keybar)

    def on_mount(self) -> None:
        self.record.border_title = "Retros by skill"
        self.relist()
        self.call_after_refresh(self.reader.sweep)
        self.set_interval(POLL_SECONDS, self._poll)

    @property
    def aim(self) -> Aim:
        if self.skill_pane.display:
            return self.skill_pane.aim
        if view := self.detail.view:
            return Aim(
                view.card.skill, self.tab.board.pattern_of.get(view.card), view, view.entry_state
            )
        return Aim(entry_state=self.detail.entry_state)

    # Keeping the screen true to the board.

    def relist(self) -> None:
        board = self.triage.board
        for each in self.tabs:
            each.board = board
        self.skills.is_loading, self.skills.unused = not self.reader.has_indexed, self.reader.unused
        if self.is_untouched and not board.listing.entries:
            self.tab = self.skills if board.runs and not board.watches else self.queue
            self.tab.cursor = None
        tab = self.tab
        keys = tab.keys(Query(self.filter.value))
        if tab.selected:
            tab.selected.intersection_update(tab.every_key())
        record = self.history.record() if tab is self.history else []
        self.record.show([rows.record(record)])
        self.record.display = bool(record)
        self.set_class(not (keys or record or self.filter.display), "empty")
        self.set_class(tab is self.skills, "skills")
        self.rows.name_columns(tab.name, tab.columns)
        self.rows.show(keys, tab.cursor)
        self._show_cursor()
        tally, progress = self.reviews.tally, self.reader.progress
        reading = f"{progress.read}/{progress.total} read" if progress else ""
        news = review_words.progress(tally) if tally else reading
        self.top.show(
            [f"{e.name} {e.figure}".strip() for e in self.tabs], self.tabs.index(tab), news
        )
        lacks_plugin = tab is self.skills and set(board.data_dirs) <= {paths.local_data_dir()}
        # One that was just installed has no data directory until its hook runs.
        lacks_plugin = lacks_plugin and "retrofit-watch" not in dict(plugins.installed().keys())
        self.status.stand_by(self.triage, self.reader, WITHOUT_THE_PLUGIN * lacks_plugin)

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.row(self.tab.row(key), width, key in self.tab.selected)

    def _show_cursor(self) -> None:
        tab = self.tab
        key = tab.cursor = self.rows.cursor
        summary = self.skills.summaries.get(key or "") if tab is self.skills else None
        self.skill_pane.display, self.detail.display = bool(summary), not summary
        if summary:
            self.skill_pane.turn_to(summary.skill)
            self.reader.open_skill(summary.skill, self._show_skill)
        elif key is not None:
            self.detail.present(key, tab.subject(key))
        elif self.filter.value:
            self.detail.present(
                key, Subject("", [], ["Nothing matches the filter.", "escape clears it."])
            )
        else:
            self.detail.present(key, Subject("", [], tab.when_empty()))
        subtitle = f"{len(tab.selected)} selected" if tab.selected else tab.order
        if self.rows.border_subtitle != subtitle:
            self.rows.border_subtitle = subtitle
        self._follow_aim()

    def _show_skill(self, detail: SkillPage, commits: dict[str, Commit]) -> None:
        now, topic = self.triage.clock(), RetroTopic(skill=detail.summary.skill)
        said = memory.of_decisions(topic.decisions(self.triage.board), now)
        self.skill_pane.present(Shown(detail, commits, said, now))

    def _follow_aim(self, again: bool = False) -> None:
        aim = self.aim
        if aim.entry_state:
            again = again or not (self.detail.surroundings or self.jobs.is_running("focus"))
            pattern = aim.pattern if self.tab is self.patterns else None
            self.reader.focus(aim.entry_state.entry, pattern, self.detail.add_surroundings, again)
        if self.focused is self.filter:
            self.keybar.show(WHILE_TYPING)
        else:
            keys = ["escape"] * bool(
                self.tab.selected or self.filter.value
            ) + self.tab.keys_offered(aim)
            self.keybar.show(keymap.offers([*keys, "q"]), always=keymap.offers("?"))

    def _changed(self) -> None:
        self.relist()
        self._follow_aim(again=True)
        self.reader.sweep()

    def _poll(self) -> None:
        if not self.jobs.pace.is_a_lull:
            return
        if self.reader.is_behind or self.tab.board is not self.triage.board:
            self.reader.sweep()
        elif self.reader.has_indexed:
            self.reader.index()

    def on_delivery(self, message: Delivery) -> None:
        with self.desk.reporting():
            message.deliver()

    def on_detail_stepped(self) -> None:
        self._follow_aim()

    def on_skill_pane_stepped(self) -> None:
        self._follow_aim()

    def on_input_changed(self) -> None:
        self.relist()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Keys mean something else while the user types in the filter."""
        is_typing = self.focused is self.filter
        if action in ("leave_filter", "clear_filter"):
            return is_typing
        return not (is_typing and action in ("open", "filter"))

    # Finding.

    def action_show(self, index: int) -> None:
        self.tab, self.is_untouched = self.tabs[index], False
        self.relist()
        self.set_focus(self.rows)

    def action_filter(self) -> None:
        self.filter.display = True
        self.remove_class("empty")
        self.set_focus(self.filter)
        self.relist()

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
        self.desk.call_off_errand()
        if self.tab.selected:
            self.tab.selected.clear()
            self.relist()
        else:
            await self.action_clear_filter()

    def action_order(self) -> None:
        if self.tab is self.skills:
            self.skills.reorder()
            self.relist()
        else:
            self.preferences.toggle_order()
            self.action_show(0)

    def action_select(self) -> None:
        if self.tab.cursor and self.tab.is_on_an_item and self.tab is not self.skills:
            self.tab.selected ^= {self.tab.cursor}
            self.rows.action_move(1)
            self.relist()

    def action_select_all(self) -> None:
        shown = {key for key in self.rows.keys if not key.startswith(DIVIDER)}
        is_off = shown == self.tab.selected or self.tab is self.skills
        self.tab.selected = set() if is_off else shown
        self.relist()

    def action_select_settled(self) -> None:
        self.queue.selected = self.queue.settled(self.queue.keys(Query(self.filter.value)))
        found = entries(len(self.queue.selected))
        self.status.say(f"Selected {found}: no lesson, no evidence, filed, or mends that hold.")
        self.queue.cursor = next(iter(self.queue.chosen()), self.queue.cursor)
        self.action_show(0)
        self.rows.scroll_cursor_to_top()

    # Reading.

    def action_step(self, by: int) -> None:
        (self.skill_pane if self.skill_pane.display else self.detail).step(by)

    def action_fold(self) -> None:
        if self.tab.toggle_fold():
            self.relist()
        else:
            (self.skill_pane if self.skill_pane.display else self.detail).toggle_fold()

    async def action_help(self) -> None:
        await self.desk.open(help_screen())

    async def action_palette(self) -> None:
        await palette.commands(self.desk, self)

    async def action_open(self) -> None:
        aim = self.aim
        if aim.view:
            with self.desk.reporting():
                lookups.show_conversation(self.desk, aim.view)
        elif aim.pattern:
            await self.action_clear_filter()
            self.patterns.visited = self.patterns.cursor = aim.pattern.id
            self.action_show(1)
        elif aim.place:
            self.status.say("No run has failed this step.")

    def action_copy(self) -> None:
        with self.desk.reporting():
            lookups.copy_evidence(self.desk, self.tab, self.tab.chosen())

    def action_report(self) -> None:
        pattern = self.aim.pattern
        with self.desk.reporting():
            lookups.copy_report(self.desk, pattern.id if pattern else None)

    async def action_review(self) -> None:
        keys = self.tab.chosen()
        with self.desk.reporting():
            if not (keys or self.reviews.tally):
                raise UserError("There is nothing here to review. V reviews all that is waiting.")
            await self.reviews.offer(self.tab.topic(keys) if keys else None)

    async def action_review_all(self) -> None:
        with self.desk.reporting():
            await self.reviews.offer(None)

    # Mending.

    async def action_mend(self) -> None:
        with self.desk.reporting():
            await mending.begin(self.desk, self.aim, self.tab)

    async def action_file(self) -> None:
        with self.desk.reporting():
            await mending.begin(self.desk, self.aim, self.tab, as_finding=True)

    async def action_edit(self) -> None:
        with self.desk.changing():
            await editing.edit(self.desk, self.aim)

    async def action_changes(self) -> None:
        with self.desk.reporting():
            await editing.changes(self.desk, self.aim)

    async def action_watch(self) -> None:
        with self.desk.reporting():
            await adopting.watch(self.desk, self.reader, self.aim.skill)

    def action_add_found(self) -> None:
        skill = self.aim.skill if self.tab is self.skills else None

        def show_them() -> None:
            if self.tab is self.skills:
                self.action_show(0)

        adopting.queue_missed(self.desk, self.reader, skill, show_them)

    # Deciding.

    async def action_retro(self) -> None:
        if keys := self.tab.chosen():
            with self.desk.reporting():
                await retros.begin(self.desk, self._claude, self.tab, keys, self._title_of(keys))

    def action_resume(self) -> None:
        if keys := self.tab.chosen():
            with self.desk.changing():
                retros.resume(self.desk, self._claude, self.tab.topic(keys))

    async def action_note(self) -> None:
        if keys := self.tab.chosen():
            await retros.note(self.desk, self.tab, keys, self._title_of(keys))

    def action_decide(self, outcome: str | None = None) -> None:
        if keys := self.tab.chosen():
            with self.desk.changing():
                self.status.say(self.tab.decide(keys, Outcome.named(outcome)))

    def action_undo(self) -> None:
        with self.desk.changing():
            mending.refuse_while_committing(self.desk)
            self.status.say(self.tab.undo())
            self.triage.refresh()

    def action_quit(self) -> None:
        with self.desk.reporting():
            mending.refuse_while_committing(self.desk)  # or its failure would go unseen
            self.app.exit()

    def action_mute(self) -> None:
        with self.desk.changing():
            self.status.say(self.tab.toggle_muted(self.aim))

    def _title_of(self, keys: list[str]) -> str:
        if self.skill_pane.display and self.skill_pane.skill:
            return self.skill_pane.skill.name
        return (
            self.detail.subject.title
            if keys == [self.tab.cursor]
            else count(len(keys), "selected row")
        )
