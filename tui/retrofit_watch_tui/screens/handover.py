"""What takes over the terminal: a retro, or the editor. A `Problem` says why one cannot."""

from collections.abc import Callable, Sequence

from textual.app import App, SuspendNotSupported

from retrofit_watch import Problem
from retrofit_watch.evidence import blame
from retrofit_watch.evidence.model import Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import files
from retrofit_watch.triage import brief
from retrofit_watch.triage.service import Pause, Triage
from retrofit_watch_tui.external import claude, editor, surroundings, terminal
from retrofit_watch_tui.workers.jobs import Jobs


class Handover:
    def __init__(self, app: App[None], jobs: Jobs, triage: Triage, command: str) -> None:
        self._app, self._jobs, self._triage, self._command = app, jobs, triage, command

    def retro(
        self, entries: Sequence[Entry], records: set[str] | None, then: Callable[[int], object]
    ) -> None:
        """Write the brief, run `claude` on it, and pass on its exit status."""
        program = claude.find(self._command)

        def write(pause: Pause) -> str:
            return brief.write(
                self._triage,
                entries,
                records,
                lambda entry, evidence: surroundings.gather(entry, evidence, pause).notes(),
                pause,
            )

        def hold(text: str) -> None:
            with claude.launch(program, entries[: brief.MAX_SESSIONS], text) as launch:
                status = self.lend_terminal(launch)
            then(status)

        self._jobs.run("errand", write, hold)

    def edit(self, entry: Entry, point: Point | None) -> str:
        """Open the editor, and return what there is to say afterwards."""
        found = surroundings.require_source(entry, point)
        file, line = found.file, None
        if point and point.blame:
            file = files.file_in(found.folder, point.blame.file)
            line = blame.as_of_today(point.blame, found.folder).line
        self.lend_terminal(editor.launch(file, line))
        if found.is_copy:
            return (
                "That is the plugin's installed copy: an update replaces it. Edit its source too."
            )
        return ""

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
