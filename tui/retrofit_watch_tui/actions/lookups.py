"""`enter`, `y` and `Y`: the conversation around a card, and copies to take away."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.runs import conversation
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import evidence
from retrofit_watch_tui.actions.desk import Desk
from retrofit_watch_tui.dialogs.preview import Preview
from retrofit_watch_tui.dialogs.reading import Reading
from retrofit_watch_tui.external import clipboard
from retrofit_watch_tui.render import pages
from retrofit_watch_tui.tabs.tab import CardView, Tab
from retrofit_watch_tui.workers import fastjson


def show_conversation(desk: Desk, view: CardView) -> None:
    card = view.card
    if view.entry_state.entry.origin:
        raise UserError("This run was imported, and its conversation was not.")
    if view.entry_state.is_gone or card.is_orphan:
        raise UserError("The transcript is gone, and the conversation with it.")

    def read(pause: Pause) -> list[conversation.Message]:
        return conversation.around(card.file, card.line, pause, fastjson.parse)

    def show(messages: list[conversation.Message]) -> None:
        at = next((n for n, message in enumerate(messages) if message.line == card.line), None)
        heading = f"Conversation · {card.skill.name} · around line {card.line}"
        desk.app.push_screen(Reading(heading, list(map(pages.message, messages)), at))

    desk.errand(read, show)


def copy_evidence(desk: Desk, tab: Tab, keys: Sequence[str]) -> None:
    def write(pause: Pause) -> str:
        texts, records = [], tab.records(keys)
        for entry_state in tab.entry_states(keys, pause):
            pause()
            if entry_state.session:
                chosen = (
                    each for each in entry_state.cards if records is None or each.record in records
                )
                cards = tuple(map(desk.triage.as_of_today, chosen))
                texts.append(evidence.to_markdown(replace(entry_state.session, cards=cards)))
        if not texts:
            raise UserError("There is no evidence to copy.")
        return "\n".join(texts)

    tab = copy(tab)  # with the board that it has now
    _copy(desk, write, "the evidence as Markdown", "evidence")


def copy_report(desk: Desk, id_: str | None) -> None:
    if id_ is None:
        raise UserError("There is no pattern here to report.")

    def show(report: str) -> None:
        def copy_it(_key: str) -> None:
            _copy(desk, lambda _: report, "a report for the skill's author", f"report {id_}")

        desk.app.push_screen(Preview("A report for the skill's author", report, "Copy", copy_it))

    desk.errand(lambda _: Mender(desk.triage, id_).report(), show)


def _copy(desk: Desk, write: Callable[[Pause], str], what: str, command: str) -> None:
    def work(pause: Pause) -> tuple[str, bool]:
        text = write(pause)
        return text, clipboard.copy(text)

    def tell(done: tuple[str, bool]) -> None:
        desk.app.copy_to_clipboard(done[0])  # over SSH, only the terminal has the user's clipboard
        unsure = f"Sent {what} to the terminal, which may ignore it. "
        unsure += f"`retrofit-watch {command}` prints it."
        desk.status.say(f"Copied {what}." if done[1] else unsure)

    desk.jobs.run("copy", work, tell)
