"""What fills a whole screen: a message of the conversation, and a file's diff."""

from textual.content import Content

from retrofit_watch.runs.conversation import Message
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch_tui.render.text import (
    ERROR,
    MUTED,
    SUCCESS,
    WARNING,
    Block,
    Paragraph,
    line,
)

MAX_PATCH = 100_000


def message(data: Message) -> Block:
    colour = {"error": ERROR, "user": "$text-accent", "call": "$text-primary"}.get(data.role, "")
    head = Content.assemble((data.heading, f"bold {colour}"), (f"  line {data.line}", MUTED))
    body = MUTED if data.role in ("result", "skill") else ""
    return [Paragraph(head), line(data.text or "(no output)", body, "  ")]


def diff(file: str, patch: str) -> Block:
    styles = {"+": SUCCESS, "-": WARNING, "@": MUTED}
    lines = safe(patch, MAX_PATCH).rstrip("\n").split("\n")
    body = [line(text[1:], styles.get(text[:1], ""), text[:1]) for text in lines]
    return [line(safe_line(file), "bold"), *body]
