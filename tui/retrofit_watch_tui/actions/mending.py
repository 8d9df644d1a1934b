"""`p`, `e` and `c`: all on the author's own clone, never on a copy that an update replaces."""

import inspect
import os
from collections.abc import Callable

from retrofit_watch import Problem
from retrofit_watch.runs import line_numbers
from retrofit_watch.skills import clones, files, history
from retrofit_watch.skills.clones import Location
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage import scan
from retrofit_watch.triage.edits.patch import Patch, propose
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.prompt import Prompt
from retrofit_watch_tui.dialogs.question import Question
from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.external import editor
from retrofit_watch_tui.render import pages
from retrofit_watch_tui.render.text import line
from retrofit_watch_tui.tabs.tab import Aim, Tab

BUSY = "A session seems to be running in this checkout."


async def patch(desk: Desk, aim: Aim, tab: Tab) -> None:
    if aim.pattern is None:
        raise Problem("There is no pattern here to mend.")
    pattern = aim.pattern

    async def offer(source: Location) -> None:
        board, found = desk.triage.refresh(), None
        answers = {"e": "Edit it yourself", "escape": "Back"}
        try:
            found = propose(board.patterns.get(pattern.id, pattern), board, source)
            is_busy = scan.is_running_in(
                git.root(source.folder) or source.folder, desk.triage.clock()
            )
            blocks = pages.patch(found, paths.abbreviate(found.path), BUSY * is_busy)
            answers = {"enter": "Write it", **answers}
        except Problem as problem:
            blocks = [[line(safe_line(str(problem), 500))]]

        def answered(key: str) -> None:
            if key == "enter" and found:
                _write(desk, found, tab)
            elif key == "e":
                _edit(desk, aim, source)

        heading = "Mend the line" if found else "No patch"
        await desk.open(Question(heading, blocks, answers, desk.afterwards(answered)))

    await _with_source(desk, aim, offer)


async def edit(desk: Desk, aim: Aim) -> None:
    await _with_source(desk, aim, lambda source: _edit(desk, aim, source))


async def changes(desk: Desk, aim: Aim) -> None:
    """Since the session or, with none under the cursor, since the skill's last run."""
    runs = desk.triage.board.runs.get(aim.skill, []) if aim.skill else []
    since = aim.case.entry.ts if aim.case else runs[-1].at if runs else 0

    def read(source: Location, _: Pause) -> list[tuple[str, str]]:
        base = history.tip_at(source.folder, since, "")
        if base is None:
            raise Problem("Git has no history of this skill from the time of the session.")
        if patches := history.diff(source.folder, base.sha):
            return patches
        raise Problem("The skill has not changed since the session.")

    def show(patches: list[tuple[str, str]]) -> None:
        desk.app.push_screen(
            Reading("Changes since the session", [pages.diff(*e) for e in patches])
        )

    await _with_source(
        desk, aim, lambda source: desk.errand(lambda pause: read(source, pause), show)
    )


async def _with_source(desk: Desk, aim: Aim, then: Callable[[Location], object]) -> None:
    """Where no clone is known, the user names one. It is remembered."""
    triage, skill = desk.triage, aim.skill
    source = triage.locate(skill) if skill else None
    if skill is None and aim.case:
        entry = aim.case.entry
        source = next(filter(None, (clones.by_name(w, entry.cwd) for w in entry.watches)), None)
    if source and not source.is_copy:
        if inspect.isawaitable(done := then(source)):
            await done
        return
    if skill is None or not skill.id.startswith(("plugin:", "repo:")):
        raise Problem("The skill's source was not found on this machine.")

    async def named(folder: str) -> None:
        triage.name_clone(skill, folder)
        await _with_source(desk, aim, then)

    why = (
        "Only its installed copy is here, and an update replaces that."
        if source
        else "No session has run in one."
    )
    question = f"Which folder is your clone of {skill.home}? {why} You are asked once."
    await desk.open(Prompt(f"The source of {skill.name}", question, desk.afterwards(named)))


def _write(desk: Desk, found: Patch, tab: Tab) -> None:
    found.apply()
    tab.patched(found)
    desk.triage.refresh()
    place = safe_line(f"{os.path.basename(found.path)}:{found.line}")
    desk.status.say(f"Mended {place}, not committed. l marks it done; u takes it back.")


def _edit(desk: Desk, aim: Aim, source: Location) -> None:
    name, number = aim.place or (None, None)
    if aim.view and (blame := aim.view.card.blame):
        name, number = blame.file, line_numbers.located(blame, source.folder).line
        if number is None and aim.skill and aim.pattern and aim.pattern.trail:
            number = desk.triage.line_history(aim.skill).line_today(aim.pattern.trail)
    file = files.inside(source.folder, name) if name else None
    is_there = file is not None and os.path.isfile(file)
    desk.lend_terminal(
        editor.launch(file, number) if file and is_there else editor.launch(source.file, None)
    )
