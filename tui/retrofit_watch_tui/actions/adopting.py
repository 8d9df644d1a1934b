"""`w` and `s`: watching a skill, and queueing what the hook never saw."""

from collections.abc import Callable

from retrofit_watch import UserError
from retrofit_watch.skills import ways_to_watch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.chooser import Chooser
from retrofit_watch_tui.workers.reader import Reader

_MEANINGS = {
    "include": ("Only {}", "Any skill of that name, wherever it lies"),
    "owners": ("Every skill of {}", "Those tracked in that owner's repos"),
    "marketplaces": ("Every plugin of {}", "All from that marketplace"),
}


async def watch(desk: Desk, reader: Reader, skill: Skill | None) -> None:
    triage = desk.triage
    if skill is None:
        raise UserError("Choose a skill in Skills (4) first.")
    if skill.id in triage.board.watches:
        raise UserError(f"{skill.name} is watched already.")
    ways = {_MEANINGS[e.key][0].format(safe_line(e.value)): e for e in triage.ways_to_watch(skill)}

    def chosen(label: str) -> None:
        before = triage.board.watches
        ways_to_watch.add([ways[label]])
        reader.adopted.update(triage.refresh().watches.keys() - before.keys())
        reader.index(again=True)
        desk.status.say(f"Watching {skill.name}. s queues the findings of its past runs.")

    choices = {label: _MEANINGS[each.key][1] for label, each in ways.items()}
    await desk.open(Chooser(f"Watch {skill.name}", choices, desk.afterwards(chosen)))


def queue_missed(
    desk: Desk, reader: Reader, skill: Skill | None, then: Callable[[], object]
) -> None:
    """`skill` is one whose whole past is wanted, besides those watched since the start."""
    if skill:
        reader.adopted.add(skill.id)

    def add() -> None:
        with desk.changing():
            if not reader.found:
                raise UserError("There is no missed session to queue.")
            added, reader.found = desk.triage.add(reader.found), []
            desk.status.say(f"Queued {count(len(added), 'session')}.")
            then()

    if reader.found and reader.found_for == reader.adopted:
        add()
    else:
        desk.status.say("Looking for sessions that the hook missed…")
        reader.index(again=True, then=add)
