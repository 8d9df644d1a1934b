"""What fills a whole screen: a message of the conversation, a patch, and a file's diff."""

from textual.content import Content

from retrofit_watch.runs.conversation import Message
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.edits.patch import Patch
from retrofit_watch_tui.render.text import (
    ERROR,
    MUTED,
    SUCCESS,
    WARNING,
    Block,
    Paragraph,
    highlighted,
    line,
)

MAX_PATCH = 100_000


def message(data: Message) -> Block:
    colour = {"error": ERROR, "user": "$text-accent", "call": "$text-primary"}.get(data.role, "")
    head = Content.assemble((data.heading, f"bold {colour}"), (f"  line {data.line}", MUTED))
    body = MUTED if data.role in ("result", "skill") else ""
    return [Paragraph(head), line(data.text or "(no output)", body, "  ")]


def patch(data: Patch, name: str, warning: str) -> list[Block]:
    old, new = (safe(each, MAX_PATCH).rstrip() for each in (data.old, data.new))
    change = [
        line(f"{safe_line(name, 1000)}:{data.line}", "bold"),
        Paragraph(highlighted(new, old, ERROR), "- ", ERROR),
        Paragraph(highlighted(old, new, SUCCESS), "+ ", SUCCESS),
    ]
    runs = f"{data.borne_out} of {count(data.runs, 'run')}"
    support = f"{runs} that failed on this line then passed with these words."
    return [change, [line(support)], *([[line(warning, f"bold {WARNING}")]] if warning else [])]


def diff(file: str, patch: str) -> Block:
    styles = {"+": SUCCESS, "-": WARNING, "@": MUTED}
    lines = safe(patch, MAX_PATCH).rstrip("\n").split("\n")
    body = [line(text[1:], styles.get(text[:1], ""), text[:1]) for text in lines]
    return [line(safe_line(file), "bold"), *body]
