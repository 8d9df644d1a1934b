"""`r`, `R` and `t`: a retro, its verdict, and the user's own words."""

from collections.abc import Iterator, Sequence
from functools import partial

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Outcome
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import git
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.actions import editing, mending
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.prompt import Prompt
from retrofit_watch_tui.dialogs.verdict import verdict
from retrofit_watch_tui.external import claude, surroundings
from retrofit_watch_tui.tabs.tab import Aim, Tab


async def begin(desk: Desk, command: str, tab: Tab, keys: list[str], title: str) -> None:
    """Hold a retro in the clone of its first skill, asking for that if it is not known."""
    claude.find(command)  # before any question
    skill = next(iter(_skills(tab.topic(keys), desk.triage)), None)
    hold = partial(_hold, desk, command, tab, keys, title)
    if skill and editing.has_a_clone(desk, skill):
        await editing.with_source(desk, Aim(skill), lambda _: hold(), otherwise=hold)
    else:
        hold()


def _hold(desk: Desk, command: str, tab: Tab, keys: list[str], title: str) -> None:
    program, triage, topic = claude.find(command), desk.triage, tab.topic(keys)

    def prepare(pause: Pause) -> tuple[str, str, str]:
        def notes(entry_state: EntryState) -> list[str]:
            return surroundings.gather(entry_state, triage, pause).notes()

        folder = claude.working_folder(_folders(topic, triage))
        return _name(topic, triage), folder, brief.write(triage, topic, notes, pause, folder)

    def sit(prepared: tuple[str, str, str]) -> None:
        result: Sequence[Lesson] | str
        desk.status.say("")
        with claude.retro(program, *prepared) as sitting:
            status = desk.lend_terminal(sitting.launch)
            try:
                result = lessons.read(sitting.result)
            except UserError as problem:
                result = str(problem)
        if claude.can_resume(sitting.retro):
            with desk.reporting():
                triage.annotate(topic, retro=sitting.retro)
        desk.on_change()

        async def answered(key: str) -> None:
            learned = result if key in ("l", "p") and not isinstance(result, str) else ()
            outcome = Outcome.LESSONS if key in ("l", "p") else Outcome.NONE
            desk.status.say(
                "Nothing is decided." if key == "escape" else tab.decide(keys, outcome, learned)
            )
            if key == "p":
                await mending.of_lessons(desk, tab, topic)

        desk.app.push_screen(verdict(title, status, result, desk.afterwards(answered)))

    desk.errand(prepare, sit)
    desk.status.say("Writing the brief…")


def resume(desk: Desk, command: str, topic: RetroTopic) -> None:
    held = [each.retro for each in topic.decisions(desk.triage.board) if each.retro]
    if not held:
        raise UserError("No retro on this has left a transcript. r holds one.")
    desk.lend_terminal(claude.resume(claude.find(command), held[-1]))


async def note(desk: Desk, tab: Tab, keys: list[str], title: str) -> None:
    topic = tab.topic(keys)

    def keep(words: str) -> None:
        tab.did(keys[0], desk.triage.annotate(topic, words))
        desk.status.say("Noted. The next retro's brief will have it.")

    await desk.open(Prompt("A note", title, desk.afterwards(keep)))


def _name(topic: RetroTopic, triage: Triage) -> str:
    names = [
        watch.label
        for entry_state in topic.cases_on(triage.board)
        for watch in entry_state.entry.watches
    ]
    skills = [topic.skill] if topic.skill else [e.skill for e in topic.patterns_on(triage.board)]
    return ", ".join(dict.fromkeys(names or (each.name for each in skills)))


def _skills(topic: RetroTopic, triage: Triage) -> list[Skill]:
    """List those that a retro is on, the one with the likeliest lesson first."""
    of_patterns = (each.skill for each in topic.patterns_on(triage.board))
    return list(dict.fromkeys(filter(None, (topic.skill, *of_patterns))))


def _folders(topic: RetroTopic, triage: Triage) -> Iterator[str]:
    """Yield the first skill's own clone, and then where it ran. Never another skill's repo."""
    board, first = triage.board, _skills(topic, triage)[:1]
    for skill in first:
        if (source := triage.locate(skill)) and not is_installed_copy(source):
            yield git.root(source.path) or source.root
    args = {board.watch_for(skill).arg for skill in first}
    examples = (board.entry_state_of_card(each.example) for each in topic.patterns_on(board))
    for entry_state in (*topic.cases_on(board), *examples):
        yield from (e.repo or "" for e in entry_state.entry.watches if e.arg in args or not first)
        yield from (entry_state.entry.repo, entry_state.entry.cwd)
