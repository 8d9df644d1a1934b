"""Shortens a card's tool call to the part that matters."""

import os

from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch_tui.tabs.tab import CardView

MAX_CHARS = 300


def prefix(card: Card) -> str:
    """Return what goes before a call: `$` for a command, and otherwise the tool's name."""
    if card.is_of_a_command:
        return "$ "
    return f"{card.tool} " if card.tool else ""


def shorten(text: str, view: CardView) -> str:
    """Shorten a call's input: make a path relative, drop long messages, and cut the rest."""
    if not view.card.is_of_a_command:
        session = view.entry_state.session
        if cwd := safe_line(session.cwd if session else "", 1000):
            text = text.removeprefix(cwd + os.sep)
        text = paths.abbreviate(text)
    elif len(text) > MAX_CHARS // 2:  # a long message would push the error out of sight
        text = shell_words.without_messages(text)
    lines = text.split("\n")
    return clip("\n".join([*lines[:4], "[…]"] if len(lines) > 5 else lines), MAX_CHARS)


def shorten_both(failed: str, passed: str, view: CardView) -> tuple[str, str]:
    """Shorten a failed call and its fix, less what both have before the part that failed."""
    start = _find_failed_part(view.told)
    if start and passed.startswith(failed[:start]):
        failed, passed = f"… {failed[start:]}", f"… {passed[start:]}"
    return shorten(failed, view), shorten(passed, view)


def from_failed_part(card: Card) -> str:
    """Return a card's command on one line, from the part that failed."""
    return one_line(shell_words.without_messages(card.input[_find_failed_part(card) :]), MAX_CHARS)


def shorten_remedy(command: str, view: CardView) -> str:
    """Shorten the command that made a retry pass, and leave out how it got to its folder."""
    work = [each for each in shell_words.core_segments(command) if not each.is_nested]
    return shorten(command[work[0].start :] if work else command, view)


def _find_failed_part(card: Card) -> int:
    """Return the offset in a card's command at which the part that failed begins, or else 0."""
    for segment in shell_words.commands(card.input) if card.failed_part else ():
        if " ".join(call_inputs.aim_of(segment)) == card.failed_part:
            return 0 if segment.is_nested or segment.piped else max(0, segment.start)
    return 0
