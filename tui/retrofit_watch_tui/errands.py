"""What takes the user away from the list: a retro, the editor, the conversation, a diff."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from textual.app import App, SuspendNotSupported

from retrofit_watch import Problem
from retrofit_watch.evidence import blame, collect, conversation, markdown
from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.text.masking import safe
from retrofit_watch.triage import brief
from retrofit_watch_tui import context, editor, fastjson, render, retro, sources, terminal
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.jobs import Jobs
from retrofit_watch_tui.library import Library
from retrofit_watch_tui.pace import Pause
from retrofit_watch_tui.screens.reading import Reading

Covers = Callable[[Point], bool]

MAX_SESSIONS_IN_BRIEF = 50


class Errands:
    """Each raises a `Problem` that says why, when it cannot be run."""

    def __init__(self, app: App[None], jobs: Jobs, library: Library, claude: str) -> None:
        self._app, self._jobs, self._library, self._claude = app, jobs, library, claude

    def retro(self, items: Sequence[Item], covers: Covers, then: Callable[[int], object]) -> None:
        """Write the brief, run `claude` on it, and pass on its exit status."""
        claude = retro.find_claude(self._claude)
        entries = [item.entry for item in items[:MAX_SESSIONS_IN_BRIEF]]

        def write(pause: Pause) -> str:
            cases = []
            for entry in entries:
                evidence = self._library.examine(entry, pause, nearby_calls=True).evidence
                evidence = evidence and _narrowed(evidence, covers)
                cases.append(
                    brief.Case(entry, evidence, context.gather(entry, evidence, pause).notes())
                )
            if not any(case.evidence and case.evidence.points for case in cases):
                raise Problem("There is no evidence to hold a retro on. d marks it done.")
            return brief.render(cases, left_out=len(items) - len(entries))

        def hold(text: str) -> None:
            with retro.launch(claude, entries, text) as launch:
                status = self.lend_terminal(launch)
            then(status)

        self._jobs.run("errand", write, hold)

    def edit(self, item: Item, point: Point | None) -> str:
        """Open the editor, and return what there is to say afterwards."""
        source = _source(item, point)
        blamed = point and point.blame
        line = blame.line_today(source.file, blamed.text, blamed.position) if blamed else None
        self.lend_terminal(editor.launch(source.file, line))
        if source.is_copy:
            return (
                "That is the plugin's installed copy: an update replaces it. Edit its source too."
            )
        return ""

    def changes(self, item: Item, point: Point | None) -> None:
        source = _source(item, point)

        def read(_: Pause) -> str:
            repo = source.repo
            base = repo and repo.commit_at(item.entry.ts)
            if not (repo and base):
                raise Problem("Git has no history of this skill from the time of the session.")
            if patch := repo.diff(source.folder, base.sha):
                return safe(patch, 100_000)
            raise Problem("The skill has not changed since the session.")

        heading = "Changes since the session"
        self._jobs.run(
            "errand", read, lambda patch: self._show(Reading(heading, [render.diff(patch)]))
        )

    def conversation(self, item: Item, point: Point) -> None:
        if item.findings and item.findings.gone:
            raise Problem("The transcript is gone, and the conversation with it.")

        def read(pause: Pause) -> list[conversation.Message]:
            return conversation.around(
                point.file, point.line, collect.Options(fastjson.parse, pause)
            )

        def show(messages: list[conversation.Message]) -> None:
            at = next((n for n, message in enumerate(messages) if message.line == point.line), None)
            heading = f"Conversation · {point.skill} · around line {point.line}"
            self._show(Reading(heading, list(map(render.message, messages)), at))

        self._jobs.run("errand", read, show)

    def copy(self, items: Sequence[Item], covers: Covers) -> str:
        found = [_narrowed(item.evidence, covers) for item in items if item.evidence]
        if not found:
            raise Problem("There is no evidence to copy.")
        self._app.copy_to_clipboard("\n".join(map(markdown.render, found)))
        return "Copied the evidence as Markdown."

    def lend_terminal(self, launch: terminal.Launch) -> int:
        try:
            with self._app.suspend():
                try:  # `suspend` does not resume after an exception
                    return terminal.run(launch)
                except Problem as problem:
                    failure = problem
        except SuspendNotSupported:
            failure = Problem("This terminal cannot be lent to another program.")
        raise failure

    def _show(self, screen: Reading) -> None:
        self._app.push_screen(screen)


def _narrowed(evidence: Evidence, covers: Covers) -> Evidence:
    return replace(evidence, points=list(filter(covers, evidence.points)))


def _source(item: Item, point: Point | None) -> sources.Source:
    source = sources.locate(item.entry, point)
    if source is None:
        raise Problem("The skill's source was not found on this machine.")
    return source
