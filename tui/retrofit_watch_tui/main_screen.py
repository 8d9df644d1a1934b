"""The main screen: its layout, and the wiring between its keys, its lists and its panes."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills import plugins
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.system import paths
from retrofit_watch.text.plurals import count, entries
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import review_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views.skill_page import SkillPage
from retrofit_watch_tui import keymap
from retrofit_watch_tui.actions import (
    conversation,
    copying,
    editing,
    mending,
    palette,
    retros,
    watching,
)
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.actions.reviewing import ReviewRunner
from retrofit_watch_tui.dialogs.help import help_screen
from retrofit_watch_tui.external.model_settings import ModelSettings
from retrofit_watch_tui.keymap import FooterKey
from retrofit_watch_tui.preferences import Preferences
from retrofit_watch_tui.render import rows
from retrofit_watch_tui.tabs import pattern_history
from retrofit_watch_tui.tabs.filter_query import HINT, FilterQuery
from retrofit_watch_tui.tabs.history import HistoryTab
from retrofit_watch_tui.tabs.patterns import PatternsTab
from retrofit_watch_tui.tabs.queue import QueueTab
from retrofit_watch_tui.tabs.skills import SkillsTab
from retrofit_watch_tui.tabs.tab import DIVIDER, CursorTarget, RowDetails, Tab, UndoStack
from retrofit_watch_tui.widgets.cards_pane import CardsPane
from retrofit_watch_tui.widgets.keybar import KeyBar
from retrofit_watch_tui.widgets.pane import Pane
from retrofit_watch_tui.widgets.row_list import RowList
from retrofit_watch_tui.widgets.skill_pane import SkillPane, SkillPaneContent
from retrofit_watch_tui.widgets.status_line import StatusLine
from retrofit_watch_tui.widgets.text_field import TextField
from retrofit_watch_tui.widgets.topbar import TopBar
from retrofit_watch_tui.workers.background_reader import BackgroundReader
from retrofit_watch_tui.workers.jobs import BackgroundJobs, JobResult
from retrofit_watch_tui.workers.throttle import WorkerThrottle

POLL_SECONDS = 0.5
WITHOUT_THE_PLUGIN = (
    "The plugin would add live retros, and queue runs as they end. In its clone, run: claude "
    "plugin marketplace add ./ && claude plugin install retrofit-watch"
)
WHILE_TYPING = [
    FooterKey("enter", "To the rows", "leave_filter"),
    FooterKey("esc", "Clear", "clear_filter"),
]


def _lacks_the_plugin(board: Board) -> bool:
    """Tell whether the retrofit-watch plugin is missing from Claude Code."""
    if not set(board.data_dirs) <= {paths.local_data_dir()}:
        return False
    # A plugin that was just installed has no data directory until its hook runs.
    return "retrofit-watch" not in dict(plugins.list_installed_plugins().keys())


class MainScreen(Screen[None]):
    """The four tabs, with a list of rows on the left and the current row's details on the right."""

    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = keymap.main_bindings()

    def __init__(
        self,
        triage: Triage,
        preferences: Preferences,
        throttle: WorkerThrottle,
        claude: str,
        model: ModelSettings,
    ) -> None:
        super().__init__()
        self.triage = triage
        self.preferences = preferences
        self._claude = claude

        undo_stack: UndoStack = []
        self.queue = QueueTab(triage, undo_stack, preferences)
        self.patterns = PatternsTab(triage, undo_stack)
        self.history = HistoryTab(triage, undo_stack)
        self.skills = SkillsTab(triage, undo_stack)
        self.tabs: list[Tab] = [self.queue, self.patterns, self.history, self.skills]
        self.tab = self.tabs[0]
        self.is_untouched = True  # until a key is pressed, the screen may choose its own tab

        self.top = TopBar()
        self.status = StatusLine()
        self.keybar = KeyBar()
        self.rows = RowList(self._draw_row, on_move=self._show_current_row)
        self.filter = TextField("Filter", HINT)
        self.filter.display = False
        self.retro_table = Pane(id="record")
        self.cards_pane = CardsPane()
        self.skill_pane = SkillPane()
        self.skill_pane.display = False

        self.jobs = BackgroundJobs(self, throttle)
        self.reader = BackgroundReader(triage, self.jobs, self.refresh_lists)
        self.context = ActionContext(
            self.app, triage, self.jobs, self.status, self._refresh_after_change, model
        )
        self.reviews = ReviewRunner(self.context, self.refresh_lists)

    def compose(self) -> ComposeResult:
        yield self.top
        with Horizontal():
            with Vertical(id="left"):
                yield self.rows
                yield self.filter
                yield self.retro_table
            yield self.cards_pane
            yield self.skill_pane
        yield self.status
        yield self.keybar

    def on_mount(self) -> None:
        self.retro_table.border_title = "Retros by skill"
        self.refresh_lists()
        self.call_after_refresh(self.reader.sweep)
        self.set_interval(POLL_SECONDS, self._poll)

    @property
    def _right_pane(self) -> SkillPane | CardsPane:
        """The pane that is showing on the right."""
        return self.skill_pane if self.skill_pane.display else self.cards_pane

    @property
    def target(self) -> CursorTarget:
        """The skill, pattern, card or step that the cursor is on."""
        if self.skill_pane.display:
            return self.skill_pane.target
        if view := self.cards_pane.view:
            return CursorTarget(
                view.card.skill, self.tab.board.pattern_of.get(view.card), view, view.entry_state
            )
        return CursorTarget(entry_state=self.cards_pane.entry_state)

    # Keeping the screen in step with the board.

    def refresh_lists(self) -> None:
        """Redraw the rows, the right pane, the top bar and the status from the latest board."""
        board = self.triage.board
        for tab in self.tabs:
            tab.board = board
        self.skills.is_loading = not self.reader.has_indexed
        self.skills.unused = self.reader.unused
        self.patterns.offered_repo = self.triage.find_repo_to_offer()
        if self.is_untouched and not board.listing.entries:
            self.tab = self._choose_first_tab(board)
            self.tab.cursor = None

        tab = self.tab
        keys = tab.row_keys(FilterQuery(self.filter.value))
        if tab.selected:
            tab.selected.intersection_update(tab.all_row_keys())
        retro_counts = self.history.retro_counts() if tab is self.history else []
        self.retro_table.show([rows.retro_table(retro_counts)])
        self.retro_table.display = bool(retro_counts)
        self.set_class(not (keys or retro_counts or self.filter.display), "empty")
        self.set_class(tab is self.skills, "skills")
        self.rows.set_heading(tab.name, tab.columns)
        self.rows.show(keys, tab.cursor)
        self._show_current_row()
        self._show_top_bar()
        hint = WITHOUT_THE_PLUGIN if tab is self.skills and _lacks_the_plugin(board) else ""
        self.status.show_standing_notices(self.triage, self.reader, hint)

    def _choose_first_tab(self, board: Board) -> Tab:
        """Choose the tab that has something to show to a user whose queue is empty."""
        has_skills = any(not skill.is_instructions for skill in board.runs)
        if has_skills and not board.watches:
            return self.skills
        of_repos = (pattern for pattern in board.patterns.values() if pattern.skill.is_instructions)
        if any(map(board.wants_a_decision, of_repos)):
            return self.patterns
        return self.patterns if self.patterns.offered_repo and not has_skills else self.queue

    def _show_top_bar(self) -> None:
        """Draw the tabs' names, and the progress of the review or else of the reading."""
        if tally := self.reviews.tally:
            news = review_words.describe_progress(tally)
        elif progress := self.reader.progress:
            news = f"{progress.read}/{progress.total} read"
        else:
            news = ""
        labels = [f"{tab.name} {tab.count_label}".strip() for tab in self.tabs]
        self.top.show(labels, self.tabs.index(self.tab), news)

    def _draw_row(self, key: str, width: int) -> Content:
        return rows.draw_row(self.tab.row(key), width, key in self.tab.selected)

    def _show_current_row(self) -> None:
        """Fill the right pane for the row under the cursor."""
        tab = self.tab
        key = tab.cursor = self.rows.cursor
        summary = self.skills.summaries.get(key or "") if tab is self.skills else None
        self.skill_pane.display = bool(summary)
        self.cards_pane.display = not summary
        if summary:
            self.skill_pane.switch_to(summary.skill)
            self.reader.open_skill(summary.skill, self._show_skill)
        elif key is not None:
            self.cards_pane.present(key, tab.details(key))
        elif self.filter.value:
            self.cards_pane.present(
                key, RowDetails("", [], ["Nothing matches the filter.", "escape clears it."])
            )
        else:
            self.cards_pane.present(key, RowDetails("", [], tab.empty_message()))
        subtitle = f"{len(tab.selected)} selected" if tab.selected else tab.order
        if self.rows.border_subtitle != subtitle:
            self.rows.border_subtitle = subtitle
        self._follow_cursor()

    def _show_skill(self, page: SkillPage, commits: dict[str, Commit]) -> None:
        """Show a skill's page that a worker has read, with the lessons and notes on the skill."""
        now = self.triage.clock()
        decisions = RetroTopic(skill=page.summary.skill).decisions(self.triage.board)
        events = pattern_history.decision_events(decisions, now)
        self.skill_pane.present(SkillPaneContent(page, commits, events, now))

    def _follow_cursor(self, again: bool = False) -> None:
        """Start reading the entry under the cursor, and show the keys that work on it.

        With `again`, read the entry even if it was the last one to be read.
        """
        target = self.target
        if target.entry_state:
            again = again or not (self.cards_pane.repo_facts or self.jobs.is_running("focus"))
            pattern = target.pattern if self.tab is self.patterns else None
            self.reader.focus(
                target.entry_state.entry, pattern, self.cards_pane.show_repo_facts, again
            )
        if self.focused is self.filter:
            self.keybar.show(WHILE_TYPING)
        else:
            keys = self.tab.available_keys(target)
            if self.tab.selected or self.filter.value:
                keys = ["escape", *keys]
            self.keybar.show(keymap.footer_keys([*keys, "q"]), always=keymap.footer_keys(["?"]))

    def _refresh_after_change(self) -> None:
        self.refresh_lists()
        self._follow_cursor(again=True)
        self.reader.sweep()

    def _poll(self) -> None:
        """Look for new entries and sessions, unless the user is typing."""
        if not self.jobs.throttle.is_keyboard_idle:
            return
        if self.reader.is_behind or self.tab.board is not self.triage.board:
            self.reader.sweep()
        elif self.reader.has_indexed:
            self.reader.index()

    def on_job_result(self, message: JobResult) -> None:
        with self.context.reporting_errors():
            message.deliver()

    def on_cards_pane_card_changed(self) -> None:
        self._follow_cursor()

    def on_skill_pane_step_changed(self) -> None:
        self._follow_cursor()

    def on_input_changed(self) -> None:
        self.refresh_lists()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Tell whether an action applies now. Some keys change meaning in the filter."""
        is_typing = self.focused is self.filter
        if action in ("leave_filter", "clear_filter"):
            return is_typing
        return not (is_typing and action in ("open", "filter"))

    # Finding.

    def action_show(self, index: int) -> None:
        """Switch to the tab with this index."""
        self.tab = self.tabs[index]
        self.is_untouched = False
        self.refresh_lists()
        self.set_focus(self.rows)

    def action_filter(self) -> None:
        """Show the filter, and focus it."""
        self.filter.display = True
        self.remove_class("empty")
        self.set_focus(self.filter)
        self.refresh_lists()

    async def action_leave_filter(self) -> None:
        await self.filter.wait_for_typing()
        self.filter.display = bool(self.filter.value)
        self.set_focus(self.rows)
        self.refresh_lists()

    async def action_clear_filter(self) -> None:
        await self.filter.wait_for_typing()
        self.filter.value = ""
        await self.action_leave_filter()

    async def action_clear(self) -> None:
        """Cancel any foreground job, and clear the selection or else the filter."""
        self.context.cancel_foreground_job()
        if self.tab.selected:
            self.tab.selected.clear()
            self.refresh_lists()
        else:
            await self.action_clear_filter()

    def action_order(self) -> None:
        """Change the order of Skills if it is showing, and otherwise of Queue."""
        if self.tab is self.skills:
            self.skills.reorder()
            self.refresh_lists()
        else:
            self.preferences.toggle_order()
            self.action_show(0)

    def action_select(self) -> None:
        """Select or deselect the row under the cursor, and move down."""
        if self.tab.cursor and self.tab.is_on_an_item and self.tab is not self.skills:
            self.tab.selected ^= {self.tab.cursor}
            self.rows.action_move(1)
            self.refresh_lists()

    def action_select_all(self) -> None:
        """Select every row shown, or none if they are all selected already."""
        shown = {key for key in self.rows.keys if not key.startswith(DIVIDER)}
        should_clear = shown == self.tab.selected or self.tab is self.skills
        self.tab.selected = set() if should_clear else shown
        self.refresh_lists()

    def action_select_settled(self) -> None:
        """Select the queue's entries that have nothing left to do, and go to the first."""
        self.queue.selected = self.queue.settled(
            self.queue.row_keys(FilterQuery(self.filter.value))
        )
        how_many = entries(len(self.queue.selected))
        self.status.say(f"Selected {how_many}: no lesson, no evidence, filed, or mends that hold.")
        self.queue.cursor = next(iter(self.queue.chosen_rows()), self.queue.cursor)
        self.action_show(0)
        self.rows.scroll_cursor_to_top()

    # Reading.

    def action_step(self, by: int) -> None:
        """Go to the next or previous card or step."""
        self._right_pane.step(by)

    def action_fold(self) -> None:
        """Fold or unfold the tab's rows if it has a fold, and otherwise the right pane."""
        if self.tab.toggle_fold():
            self.refresh_lists()
        else:
            self._right_pane.toggle_fold()

    async def action_help(self) -> None:
        await self.context.open(help_screen())

    async def action_palette(self) -> None:
        await palette.open_palette(self.context, self)

    async def action_open(self) -> None:
        """Open the conversation around the current card, or the current step's pattern."""
        target = self.target
        if target.view:
            with self.context.reporting_errors():
                conversation.show_conversation(self.context, target.view)
        elif target.pattern:
            await self.action_clear_filter()
            self.patterns.visited = self.patterns.cursor = target.pattern.id
            self.action_show(1)
        elif target.place:
            self.status.say("No run has failed this step.")

    def action_copy(self) -> None:
        """Copy the chosen rows' evidence."""
        with self.context.reporting_errors():
            copying.copy_evidence(self.context, self.tab, self.tab.chosen_rows())

    def action_report(self) -> None:
        """Preview and copy a report on the current pattern."""
        pattern = self.target.pattern
        with self.context.reporting_errors():
            copying.copy_report(self.context, pattern.id if pattern else None)

    async def action_review(self) -> None:
        keys = self.tab.chosen_rows()
        with self.context.reporting_errors():
            if not (keys or self.reviews.tally):
                raise UserError("There is nothing here to review. V reviews all that is waiting.")
            await self.reviews.offer(self.tab.topic(keys) if keys else None)

    async def action_review_all(self) -> None:
        with self.context.reporting_errors():
            await self.reviews.offer(None)

    # Mending.

    async def action_mend(self) -> None:
        with self.context.reporting_errors():
            await mending.begin(self.context, self.target, self.tab)

    async def action_file(self) -> None:
        """File a finding in the kit's TODO.md."""
        with self.context.reporting_errors():
            await mending.begin(self.context, self.target, self.tab, as_finding=True)

    async def action_edit(self) -> None:
        with self.context.changing_state():
            await editing.edit(self.context, self.target)

    async def action_changes(self) -> None:
        """Show how the skill has changed since the session."""
        with self.context.reporting_errors():
            await editing.show_changes(self.context, self.target)

    async def action_watch(self) -> None:
        with self.context.reporting_errors():
            skill = self.target.skill or self.patterns.offered_repo
            await watching.watch(self.context, self.reader, skill, partial(self.action_show, 1))

    def action_add_found(self) -> None:
        """Queue the sessions that the hook missed."""
        skill = self.target.skill if self.tab is self.skills else None

        def show_queue() -> None:
            if self.tab is self.skills:
                self.action_show(0)

        watching.queue_missed(self.context, self.reader, skill, show_queue)

    # Deciding.

    async def action_retro(self) -> None:
        if keys := self.tab.chosen_rows():
            with self.context.reporting_errors():
                await retros.begin(
                    self.context, self._claude, self.tab, keys, self._title_for(keys)
                )

    def action_resume(self) -> None:
        """Reopen the last retro on the chosen rows."""
        if keys := self.tab.chosen_rows():
            with self.context.changing_state():
                retros.resume(self.context, self._claude, self.tab.topic(keys))

    async def action_note(self) -> None:
        if keys := self.tab.chosen_rows():
            await retros.write_note(self.context, self.tab, keys, self._title_for(keys))

    def action_decide(self, outcome: str | None = None) -> None:
        """Mark the chosen rows as done, with the named outcome."""
        if keys := self.tab.chosen_rows():
            with self.context.changing_state():
                self.status.say(self.tab.decide(keys, Outcome.from_value(outcome)))

    def action_undo(self) -> None:
        with self.context.changing_state():
            mending.refuse_while_committing(self.context)
            self.status.say(self.tab.undo())
            self.triage.refresh()

    def action_quit(self) -> None:
        with self.context.reporting_errors():
            mending.refuse_while_committing(self.context)  # a failed commit would go unseen
            self.app.exit()

    def action_mute(self) -> None:
        with self.context.changing_state():
            self.status.say(self.tab.toggle_muted(self.target))

    def _title_for(self, keys: list[str]) -> str:
        """Return what a retro's or a note's dialog calls these rows."""
        if self.skill_pane.display and self.skill_pane.skill:
            return self.skill_pane.skill.name
        if keys == [self.tab.cursor]:
            return self.cards_pane.details.title
        return count(len(keys), "selected row")
