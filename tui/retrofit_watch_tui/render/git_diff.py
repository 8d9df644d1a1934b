"""Lays out a diff that git printed."""

from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch_tui.render.text import MUTED, SUCCESS, WARNING, Block, line

MAX_PATCH = 100_000


def patch_block(file: str, patch: str) -> Block:
    """Lay out one file's patch under the file's name, with its secrets masked."""
    styles = {"+": SUCCESS, "-": WARNING, "@": MUTED}
    lines = safe(patch, MAX_PATCH).rstrip("\n").split("\n")
    body = [line(text[1:], styles.get(text[:1], ""), text[:1]) for text in lines]
    return [line(safe_line(file), "bold"), *body]
