"""Opens a skill in the editor (`e`), shows its changes (`c`), and asks where its clone is.

Both keys work on the author's own clone, never on a copy that an update replaces.
"""

import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.runs import line_numbers
from retrofit_watch.skills import clones, files, git_history
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.choice import ChoiceDialog
from retrofit_watch_tui.dialogs.text_input import TextInputDialog
from retrofit_watch_tui.dialogs.text_view import TextViewDialog
from retrofit_watch_tui.external import editor
from retrofit_watch_tui.render import git_diff
from retrofit_watch_tui.tabs.tab import CursorTarget


async def edit(context: ActionContext, target: CursorTarget) -> None:
    """Open the skill under the cursor in the user's editor."""
    await with_source(context, target, lambda source: _open_at_line(context, target, source))


async def show_changes(context: ActionContext, target: CursorTarget) -> None:
    """Show the skill's diff since the session under the cursor, or else since its last run."""
    runs = context.triage.board.runs.get(target.skill, []) if target.skill else []
    since: float
    if target.entry_state:
        since = target.entry_state.entry.ts
    elif runs:
        since = runs[-1].at
    else:
        since = 0.0

    def read_patches(source: Source) -> list[tuple[str, str]]:
        base = git_history.tip_at(source.path, since, "")
        if base is None:
            raise UserError("Git has no history of this skill from the time of the session.")
        if patches := git_history.diff(files.own_path(source), base.sha):
            return patches
        raise UserError("The skill has not changed since the session.")

    def show(patches: list[tuple[str, str]]) -> None:
        blocks = [git_diff.patch_block(file, patch) for file, patch in patches]
        context.app.push_screen(TextViewDialog("Changes since the session", blocks))

    def start(source: Source) -> None:
        context.run_foreground_job(lambda _pause: read_patches(source), show)

    await with_source(context, target, start)


def has_a_clone(context: ActionContext, skill: Skill) -> bool:
    """Tell whether a skill is the user's own and is in a repo, which they can be asked for."""
    return skill.id in context.triage.board.watches and skill.id.startswith(("plugin:", "repo:"))


async def with_source(
    context: ActionContext,
    target: CursorTarget,
    then: Callable[[Source], object],
    otherwise: Callable[[], object] | None = None,
) -> None:
    """Call `then` with the skill's source, first asking for its clone if none is known.

    The answer is remembered. If `otherwise` is given, the user may name no clone, and `otherwise`
    is called instead.
    """
    triage = context.triage
    skill = target.skill
    source = triage.locate(skill) if skill else None
    if skill is None and target.entry_state:
        entry = target.entry_state.entry
        for watch in entry.watches:
            source = clones.find_source_by_name(watch, entry.cwd)
            if source:
                break
    if source and not clones.is_installed_copy(source):
        if inspect.isawaitable(result := then(source)):
            await result
        return
    if skill is None or not skill.id.startswith(("plugin:", "repo:")):
        raise UserError("The skill's source was not found on this machine.")

    async def on_folder_named(folder: str) -> None:
        if otherwise and not folder:
            otherwise()
            return
        triage.name_clone(skill, folder)
        await with_source(context, target, then)

    why = (
        "Only its installed copy is here, and an update replaces that."
        if source
        else "No session has run in one."
    )
    question = f"Which folder is your clone of {skill.home}? {why} You are asked once."
    if otherwise:
        question += " Leave it empty to go on without one."
    heading = f"The source of {skill.name}"
    await context.open(
        TextInputDialog(
            heading, question, context.dialog_callback(on_folder_named), otherwise is not None
        )
    )


async def choose_checkout(
    context: ActionContext, skill: Skill, then: Callable[[str], object]
) -> None:
    """Ask which clone or worktree of the skill to use, and pass its folder to `then`.

    The user may also type a folder that is not listed.
    """
    roots = (git.root(source.path) or source.root for source in context.triage.checkouts(skill))
    by_name = {safe_line(paths.abbreviate(root), 400): root for root in roots}
    choices = {name: commit_checks.branch_of(root) or "no branch" for name, root in by_name.items()}
    heading = f"Which checkout of {skill.home}?"

    def on_choice(name: str) -> object:
        if name in by_name:
            return then(by_name[name])
        return context.open(
            TextInputDialog(heading, "Its folder. It is remembered.", context.dialog_callback(then))
        )

    await context.open(
        ChoiceDialog(heading, {**choices, "Another folder": ""}, context.dialog_callback(on_choice))
    )


def edit_commit_message(context: ActionContext, message: str) -> str:
    """Let the user edit a commit's message, and return the new text."""
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-message-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(message + "\n", "utf-8")
        open_in_editor(context, str(file), None)
        return file.read_text("utf-8-sig", "replace").strip()


def open_in_editor(context: ActionContext, file: str, line: int | None) -> None:
    """Open a file at a line in the user's editor, and wait until the editor ends."""
    if status := context.lend_terminal(editor.launch(file, line)):
        raise UserError(f"The editor ended with status {status}.")


def _open_at_line(context: ActionContext, target: CursorTarget, source: Source) -> None:
    """Open the blamed line or the current step in the editor, or else the skill's main file."""
    name, number = target.place or (None, None)
    if target.view and (blame := line_numbers.with_current_line(target.view.card, source).blame):
        name, number = blame.file, blame.line
        if number is None and target.skill and target.pattern and target.pattern.trail:
            number = context.triage.line_history(target.skill).line_today(target.pattern.trail)
    file = files.resolve_in_source(source, name) if name else None
    if file and os.path.isfile(file):
        open_in_editor(context, file, number)
    else:
        open_in_editor(context, files.entry_file(source), None)
