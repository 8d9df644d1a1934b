"""Lays out the messages of a conversation."""

from textual.content import Content

from retrofit_watch.runs.conversation import Message
from retrofit_watch_tui.render.text import ERROR, MUTED, Block, Paragraph, line

_ROLE_COLOURS = {"error": ERROR, "user": "$text-accent", "call": "$text-primary"}


def message_block(message: Message) -> Block:
    """Lay out a message under a heading that is coloured by its role."""
    colour = _ROLE_COLOURS.get(message.role, "")
    head = Content.assemble((message.heading, f"bold {colour}"), (f"  line {message.line}", MUTED))
    body_style = MUTED if message.role in ("result", "skill") else ""
    return [Paragraph(head), line(message.text or "(no output)", body_style, "  ")]
