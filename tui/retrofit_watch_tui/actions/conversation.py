"""Shows the conversation around a card (`enter`)."""

from retrofit_watch import UserError
from retrofit_watch.runs import conversation
from retrofit_watch.system.pausing import Pause
from retrofit_watch_tui.actions.action_context import ActionContext
from retrofit_watch_tui.dialogs.text_view import TextViewDialog
from retrofit_watch_tui.render.conversation import message_block
from retrofit_watch_tui.tabs.tab import CardView


def show_conversation(context: ActionContext, view: CardView) -> None:
    """Read the messages around a card from its transcript, and open them at the card's line."""
    card = view.card
    if view.entry_state.entry.origin:
        raise UserError("This run was imported, and its conversation was not.")
    if view.entry_state.is_gone or card.is_orphan:
        raise UserError("The transcript is gone, and the conversation with it.")

    def read(pause: Pause) -> list[conversation.Message]:
        return conversation.read_around(card.file, card.line, pause)

    def show(messages: list[conversation.Message]) -> None:
        lines = [message.line for message in messages]
        marked = lines.index(card.line) if card.line in lines else None
        heading = f"Conversation · {card.skill.name} · around line {card.line}"
        blocks = [message_block(message) for message in messages]
        context.app.push_screen(TextViewDialog(heading, blocks, marked))

    context.run_foreground_job(read, show)
