"""`e` and `c`: both on the author's own clone, never on a copy that an update replaces."""

import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.runs import line_numbers
from retrofit_watch.skills import clones, files, history
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.chooser import Chooser
from retrofit_watch_tui.dialogs.prompt import Prompt
from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.external import editor
from retrofit_watch_tui.render import pages
from retrofit_watch_tui.tabs.tab import Aim


async def edit(desk: Desk, aim: Aim) -> None:
    await with_source(desk, aim, lambda source: _edit(desk, aim, source))


async def changes(desk: Desk, aim: Aim) -> None:
    """Since the session or, with none under the cursor, since the skill's last run."""
    runs = desk.triage.board.runs.get(aim.skill, []) if aim.skill else []
    since = aim.entry_state.entry.ts if aim.entry_state else runs[-1].at if runs else 0

    def read(source: Source, _: Pause) -> list[tuple[str, str]]:
        base = history.tip_at(source.path, since, "")
        if base is None:
            raise UserError("Git has no history of this skill from the time of the session.")
        if patches := history.diff(source.path, base.sha):
            return patches
        raise UserError("The skill has not changed since the session.")

    def show(patches: list[tuple[str, str]]) -> None:
        desk.app.push_screen(
            Reading("Changes since the session", [pages.diff(*e) for e in patches])
        )

    await with_source(
        desk, aim, lambda source: desk.errand(lambda pause: read(source, pause), show)
    )


def has_a_clone(desk: Desk, skill: Skill) -> bool:
    """Tell whether a skill is the user's own and is in a repo, which they can be asked for."""
    return skill.id in desk.triage.board.watches and skill.id.startswith(("plugin:", "repo:"))


async def with_source(
    desk: Desk,
    aim: Aim,
    then: Callable[[Source], object],
    otherwise: Callable[[], object] | None = None,
) -> None:
    """Where no clone is known, the user names one. It is remembered.

    With `otherwise`, they may go on without one.
    """
    triage, skill = desk.triage, aim.skill
    source = triage.locate(skill) if skill else None
    if skill is None and aim.entry_state:
        entry = aim.entry_state.entry
        source = next(filter(None, (clones.by_name(w, entry.cwd) for w in entry.watches)), None)
    if source and not clones.is_installed_copy(source):
        if inspect.isawaitable(done := then(source)):
            await done
        return
    if skill is None or not skill.id.startswith(("plugin:", "repo:")):
        raise UserError("The skill's source was not found on this machine.")

    async def named(folder: str) -> None:
        if otherwise and not folder:
            otherwise()
            return
        triage.name_clone(skill, folder)
        await with_source(desk, aim, then)

    why = (
        "Only its installed copy is here, and an update replaces that."
        if source
        else "No session has run in one."
    )
    question = f"Which folder is your clone of {skill.home}? {why} You are asked once."
    if otherwise:
        question += " Leave it empty to go on without one."
    heading = f"The source of {skill.name}"
    await desk.open(Prompt(heading, question, desk.afterwards(named), otherwise is not None))


async def choose_checkout(desk: Desk, skill: Skill, then: Callable[[str], object]) -> None:
    """Offer the known clones and worktrees that have the skill, and a folder of the user's own."""
    roots = (git.root(each.path) or each.root for each in desk.triage.checkouts(skill))
    by_name = {safe_line(paths.abbreviate(root), 400): root for root in roots}
    choices = {name: commit_checks.branch_of(root) or "no branch" for name, root in by_name.items()}
    heading = f"Which checkout of {skill.home}?"

    def chosen(name: str) -> object:
        if name in by_name:
            return then(by_name[name])
        return desk.open(Prompt(heading, "Its folder. It is remembered.", desk.afterwards(then)))

    await desk.open(Chooser(heading, {**choices, "Another folder": ""}, desk.afterwards(chosen)))


def reworded(desk: Desk, message: str) -> str:
    """Let the user edit a commit's message."""
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-message-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(message + "\n", "utf-8")
        in_editor(desk, str(file), None)
        return file.read_text("utf-8-sig", "replace").strip()


def in_editor(desk: Desk, file: str, line: int | None) -> None:
    if status := desk.lend_terminal(editor.launch(file, line)):
        raise UserError(f"The editor ended with status {status}.")


def _edit(desk: Desk, aim: Aim, source: Source) -> None:
    name, number = aim.place or (None, None)
    if aim.view and (blame := line_numbers.as_of_today(aim.view.card, source).blame):
        name, number = blame.file, blame.line
        if number is None and aim.skill and aim.pattern and aim.pattern.trail:
            number = desk.triage.line_history(aim.skill).line_today(aim.pattern.trail)
    file = files.inside(source, name) if name else None
    if file and os.path.isfile(file):
        in_editor(desk, file, number)
    else:
        in_editor(desk, source.entry_path, None)
