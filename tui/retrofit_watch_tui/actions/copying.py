"""Copies the evidence (`y`), or a report for the skill's author (`Y`), to the clipboard."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.system.pausing import Pause
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import evidence
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.preview import PreviewDialog
from retrofit_watch_tui.external import clipboard
from retrofit_watch_tui.tabs.tab import Tab


def copy_evidence(context: ActionContext, tab: Tab, keys: Sequence[str]) -> None:
    """Copy the cards of these rows as Markdown."""
    tab = copy(tab)  # the worker must see the board that the tab has now

    def write(pause: Pause) -> str:
        texts = []
        records = tab.records(keys)
        for entry_state in tab.entry_states(keys, pause):
            pause()
            if entry_state.session:
                cards = tuple(
                    context.triage.with_current_line(card)
                    for card in entry_state.cards
                    if records is None or card.record in records
                )
                texts.append(evidence.to_markdown(replace(entry_state.session, cards=cards)))
        if not texts:
            raise UserError("There is no evidence to copy.")
        return "\n".join(texts)

    _copy(context, write, "the evidence as Markdown", "evidence")


def copy_report(context: ActionContext, id_: str | None) -> None:
    """Show the report on the pattern or lesson with this id, and copy it if the user accepts."""
    if id_ is None:
        raise UserError("There is no pattern here to report.")

    def show(report: str) -> None:
        def copy_it(_key: str) -> None:
            _copy(context, lambda _: report, "a report for the skill's author", f"report {id_}")

        context.app.push_screen(
            PreviewDialog("A report for the skill's author", report, "Copy", copy_it)
        )

    context.run_foreground_job(lambda _: Mender(context.triage, id_).report(), show)


def _copy(context: ActionContext, write: Callable[[Pause], str], what: str, command: str) -> None:
    """Copy the text that `write` returns, on a thread, and say whether that surely worked.

    `what` names the text for the user, and `command` is the command line's way to print it.
    """

    def work(pause: Pause) -> tuple[str, bool]:
        text = write(pause)
        return text, clipboard.copy(text)

    def tell(result: tuple[str, bool]) -> None:
        text, was_copied = result
        context.app.copy_to_clipboard(text)  # over SSH, only the terminal has the user's clipboard
        if was_copied:
            context.status.say(f"Copied {what}.")
        else:
            context.status.say(
                f"Sent {what} to the terminal, which may ignore it. "
                f"`retrofit-watch {command}` prints it."
            )

    context.jobs.run("copy", work, tell)
