"""Holds a retro (`r`), reopens one (`R`), and takes a note (`t`)."""

from collections.abc import Iterator, Sequence
from functools import partial

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import git
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.actions import editing, mending
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.retro_verdict import verdict_dialog
from retrofit_watch_tui.dialogs.text_input import TextInputDialog
from retrofit_watch_tui.external import claude, repo_facts
from retrofit_watch_tui.tabs.tab import CursorTarget, Tab


async def begin(
    context: ActionContext, command: str, tab: Tab, keys: list[str], title: str
) -> None:
    """Hold a retro in the clone of its first skill, asking for the clone if it is not known."""
    claude.find(command)  # a missing `claude` must be reported before any question is asked
    skill = next(iter(_skills_of(tab.topic(keys), context.triage)), None)
    hold = partial(_hold, context, command, tab, keys, title)
    if skill and editing.has_a_clone(context, skill):
        await editing.with_source(context, CursorTarget(skill), lambda _: hold(), otherwise=hold)
    else:
        hold()


def _hold(context: ActionContext, command: str, tab: Tab, keys: list[str], title: str) -> None:
    """Write the brief on a thread, lend the terminal to `claude`, and then ask for the verdict."""
    program = claude.find(command)
    triage = context.triage
    topic = tab.topic(keys)

    def prepare(pause: Pause) -> tuple[str, str, str]:
        def notes(entry_state: EntryState) -> list[str]:
            return repo_facts.gather(entry_state, triage, pause).notes()

        folder = claude.working_folder(_candidate_folders(topic, triage))
        return _retro_name(topic, triage), folder, brief.write(triage, topic, notes, pause, folder)

    def run_retro(name_folder_and_brief: tuple[str, str, str]) -> None:
        result: Sequence[Lesson] | str
        context.status.say("")
        with claude.prepare_retro(program, *name_folder_and_brief) as prepared:
            status = context.lend_terminal(prepared.launch)
            try:
                result = lessons.read(prepared.result)
            except UserError as problem:
                result = str(problem)
        if claude.can_resume(prepared.retro):
            with context.reporting_errors():
                triage.annotate(topic, retro=prepared.retro)
        context.on_change()

        async def on_verdict(key: str) -> None:
            if key == "escape":
                context.status.say("Nothing is decided.")
            elif key in ("l", "p"):
                learned = () if isinstance(result, str) else result
                context.status.say(tab.decide(keys, Outcome.LESSONS, learned))
            else:
                context.status.say(tab.decide(keys, Outcome.NONE))
            if key == "p":
                await mending.mend_a_lesson(context, tab, topic)

        context.app.push_screen(
            verdict_dialog(title, status, result, context.dialog_callback(on_verdict))
        )

    context.run_foreground_job(prepare, run_retro)
    context.status.say("Writing the brief…")


def resume(context: ActionContext, command: str, topic: RetroTopic) -> None:
    """Reopen the last retro that was held on the topic."""
    retros = [
        decision.retro for decision in topic.decisions(context.triage.board) if decision.retro
    ]
    if not retros:
        raise UserError("No retro on this has left a transcript. r holds one.")
    context.lend_terminal(claude.resume(claude.find(command), retros[-1]))


async def write_note(context: ActionContext, tab: Tab, keys: list[str], title: str) -> None:
    """Ask for a note on these rows, and store it."""
    topic = tab.topic(keys)

    def save_note(words: str) -> None:
        tab.record_decision(keys[0], context.triage.annotate(topic, words))
        context.status.say("Noted. The next retro's brief will have it.")

    await context.open(TextInputDialog("A note", title, context.dialog_callback(save_note)))


def _retro_name(topic: RetroTopic, triage: Triage) -> str:
    """Return the names of the topic's skills, joined by commas."""
    names = [
        watch.label
        for entry_state in topic.entry_states_on(triage.board)
        for watch in entry_state.entry.watches
    ]
    if not names:
        if topic.skill:
            names = [topic.skill.name]
        else:
            names = [pattern.skill.name for pattern in topic.patterns_on(triage.board)]
    return ", ".join(dict.fromkeys(names))


def _skills_of(topic: RetroTopic, triage: Triage) -> list[Skill]:
    """List the skills that a retro is about, the one with the likeliest lesson first."""
    skills = [topic.skill] if topic.skill else []
    skills += [pattern.skill for pattern in topic.patterns_on(triage.board)]
    return list(dict.fromkeys(skills))


def _candidate_folders(topic: RetroTopic, triage: Triage) -> Iterator[str]:
    """Yield folders to hold the retro in: the first skill's own clone, then where it ran.

    Another skill's repo is never yielded.
    """
    board = triage.board
    skills = _skills_of(topic, triage)
    first_skill_arg = None
    if skills:
        source = triage.locate(skills[0])
        if source and not is_installed_copy(source):
            yield git.root(source.path) or source.root
        first_skill_arg = board.watch_for(skills[0]).arg
    examples = [board.entry_state_of_card(pattern.example) for pattern in topic.patterns_on(board)]
    for entry_state in (*topic.entry_states_on(board), *examples):
        for watch in entry_state.entry.watches:
            if not skills or watch.arg == first_skill_arg:
                yield watch.repo or ""
        yield entry_state.entry.repo
        yield entry_state.entry.cwd
