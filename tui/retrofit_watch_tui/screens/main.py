"""The triage screen: its layout, its keys, and the wiring between them."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from retrofit_watch import Problem, storage
from retrofit_watch.evidence import brief, collect, conversation, markdown
from retrofit_watch_tui import context, fastjson, render, retro, terminal
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Findings
from retrofit_watch_tui.jobs import Delivery, Jobs
from retrofit_watch_tui.library import Library, Pause
from retrofit_watch_tui.pace import Pace
from retrofit_watch_tui.screens.help import help_screen
from retrofit_watch_tui.screens.reading import Reading
from retrofit_watch_tui.screens.verdict import Verdict
from retrofit_watch_tui.views.queue import QueueView
from retrofit_watch_tui.views.view import Subject
from retrofit_watch_tui.widgets.detail import Detail
from retrofit_watch_tui.widgets.rows import RowList


class Main(Screen[None]):
    AUTO_FOCUS = "RowList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "retro", "Retro"),
        Binding("d", "decide", "Done"),
        Binding("u", "undo", "Undo"),
        Binding("n", "step(1)", "Next point"),
        Binding("N", "step(-1)", show=False),
        Binding("enter", "conversation", show=False),
        Binding("y", "copy", show=False),
        Binding("slash", "filter", "Filter"),
        Binding("escape", "clear", show=False),
        Binding("question_mark", "help", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, board: Board, pace: Pace, claude: str) -> None:
        super().__init__()
        self.board, self.claude, self.library = board, claude, Library()
        self.view = QueueView(board)
        self.jobs = Jobs(self, pace, self.say)
        self.rows = RowList(lambda key, width: render.row(self.view.row(key), width))
        self.detail = Detail()
        self.filter = Input(placeholder="filter", compact=True)
        self.status = Static(id="status")

    def compose(self) -> ComposeResult:
        yield Static(" retrofit-watch", id="top")
        with Horizontal():
            with Vertical(id="left"):
                yield self.rows
                yield self.filter
            yield self.detail
        yield self.status
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self.board.refresh()
        self.relist()

    def on_delivery(self, message: Delivery) -> None:
        message.deliver()

    def say(self, text: str) -> None:
        self.status.update(Content(text))

    def relist(self) -> None:
        self.rows.show(self.view.keys(self.filter.value), self.view.cursor)
        self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        key = self.view.cursor = self.rows.cursor
        if key is None:
            self.detail.present(None, Subject("", [], self.view.when_empty()))
            return
        subject = self.view.subject(key)
        self.detail.present(key, subject)
        item = subject.items[0]

        def work(pause: Pause) -> Iterator[Findings | context.Context]:
            item.findings = item.findings or self.library.examine(item.entry, pause)
            yield item.findings
            yield context.gather(item)

        def receive(result: Findings | context.Context) -> None:
            if isinstance(result, Findings):
                self.detail.present(key, self.view.subject(key))
            else:
                self.detail.add_context(result)

        self.jobs.stream("focus", work, receive)

    def on_input_changed(self) -> None:
        self.relist()

    def on_input_submitted(self) -> None:
        self.rows.focus()

    def action_filter(self) -> None:
        self.filter.display = True
        self.filter.focus()

    def action_clear(self) -> None:
        self.filter.value = ""
        self.filter.display = False
        self.rows.focus()

    def action_step(self, by: int) -> None:
        self.detail.step(by)

    def action_help(self) -> None:
        self.app.push_screen(help_screen())

    def action_decide(self, outcome: str | None = None) -> None:
        try:
            self.say(self.view.decide([self.view.cursor or ""], outcome))
        except (Problem, OSError) as error:
            self.say(storage.explain(error))
        self.relist()

    def action_undo(self) -> None:
        if ids := self.board.undo():
            self.view.cursor = ids[0]
            self.say("Undone.")
        self.relist()

    def action_copy(self) -> None:
        found = [item.evidence for item in self.detail.subject.items if item.evidence]
        self.app.copy_to_clipboard("\n".join(map(markdown.render, found)))

    def action_conversation(self) -> None:
        if card := self.detail.card:
            point = card.point

            def show(messages: list[conversation.Message]) -> None:
                at = next((i for i, each in enumerate(messages) if each.line == point.line), None)
                self.app.push_screen(
                    Reading("Conversation", list(map(render.message, messages)), at)
                )

            self.jobs.run(
                "read",
                lambda pause: conversation.around(
                    point.file, point.line, collect.Options(fastjson.parse, pause)
                ),
                show,
            )

    def action_retro(self) -> None:
        entries = [item.entry for item in self.detail.subject.items]
        try:
            claude = retro.find_claude(self.claude)
        except Problem as problem:
            self.say(str(problem))
            return

        def write(pause: Pause) -> str:
            return brief.render(
                [brief.Case(e, self.library.examine(e, pause, True).evidence) for e in entries]
            )

        def hold(text: str) -> None:
            with retro.launch(claude, entries, text) as launch, self.app.suspend():
                status = terminal.run(launch)
            self.app.push_screen(
                Verdict(self.detail.subject.title, status),
                lambda outcome: self.action_decide(outcome) if outcome else None,
            )

        self.jobs.run("retro", write, hold)
