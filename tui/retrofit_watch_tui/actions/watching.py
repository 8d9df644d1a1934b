"""Watches a skill (`w`), and queues the sessions that the hook missed (`s`)."""

from collections.abc import Callable

from retrofit_watch import UserError
from retrofit_watch.skills import ways_to_watch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.choice import ChoiceDialog
from retrofit_watch_tui.workers.background_reader import BackgroundReader

# The label and the explanation of each setting by which a skill can be watched.
_MEANINGS = {
    "include": ("Only {}", "Any skill of that name, wherever it lies"),
    "owners": ("Every skill of {}", "Those tracked in that owner's repos"),
    "marketplaces": ("Every plugin of {}", "All from that marketplace"),
}
_FOR_INSTRUCTIONS = {
    "include": ("Every {}", "That of any repo in which a session ran"),
    "owners": ("The repos of {}", "Their CLAUDE.md, and the skills that they track"),
}


async def watch(
    context: ActionContext,
    reader: BackgroundReader,
    skill: Skill | None,
    show_patterns: Callable[[], object],
) -> None:
    """Ask how widely to watch the skill, and add the answer to the settings."""
    triage = context.triage
    if skill is None:
        raise UserError("Choose a skill in Skills (4) first.")
    if skill.id in triage.board.watches:
        raise UserError(f"{skill.name} is watched already.")
    ways = {}
    choices = {}
    for way in triage.ways_to_watch(skill):
        template, explanation = (_FOR_INSTRUCTIONS if skill.is_instructions else _MEANINGS)[way.key]
        label = template.format(safe_line(way.value))
        ways[label] = way
        choices[label] = explanation

    def on_choice(label: str) -> None:
        before = triage.board.watches
        ways_to_watch.add([ways[label]])
        reader.adopted.update(triage.refresh().watches.keys() - before.keys())
        reader.index(again=True)
        if skill.is_instructions:
            context.status.say(f"Watching {skill.home}. Its sessions are being read.")
            show_patterns()
        else:
            context.status.say(f"Watching {skill.name}. s queues the findings of its past runs.")

    await context.open(
        ChoiceDialog(f"Watch {skill.name}", choices, context.dialog_callback(on_choice))
    )


def queue_missed(
    context: ActionContext,
    reader: BackgroundReader,
    skill: Skill | None,
    then: Callable[[], object],
) -> None:
    """Queue the sessions that the hook missed, scanning first if need be, and call `then`.

    The scan covers the whole past of `skill`, and of the skills watched since the TUI started.
    """
    if skill:
        reader.adopted.add(skill.id)

    def add() -> None:
        with context.changing_state():
            if not reader.missed:
                raise UserError("There is no missed session to queue.")
            added = context.triage.add(reader.missed)
            reader.missed = []
            context.status.say(f"Queued {count(len(added), 'session')}.")
            then()

    if reader.missed and reader.missed_scanned_for == reader.adopted:
        add()
    else:
        context.status.say("Looking for sessions that the hook missed…")
        reader.index(again=True, then=add)
