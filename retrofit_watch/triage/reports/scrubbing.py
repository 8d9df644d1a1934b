"""Removes this machine's folders, ids and addresses from text that others will read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from retrofit_watch.runs.card import Card
from retrofit_watch.system import paths
from retrofit_watch.triage.board import Board

# Each pair is a regular expression and its replacement.
_PRIVATE = (
    (r"(?:[A-Za-z]:)?[\\/]{1,2}(?:Users|home)[\\/]{1,2}[^\\/\s\"']+|/root\b", "~"),
    # Claude Code spells a project's folder with dashes.
    (r"(?<![\w-])(?:[A-Za-z]-)?-(?:Users|home|root)-[\w.-]+", "<project>"),
    (r"[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|…)", "<id>"),
    (r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@[A-Za-z][\w-]{0,60}\.[A-Za-z.]{2,30}", "<address>"),
)


def scrub_local_details(text: str, cards: Iterable[Card], board: Board) -> str:
    """Replace local paths, session ids and email addresses in a text that is about `cards`."""
    placeholders = {}
    sessions = set()
    for card in cards:
        skill_folder = card.owner.path
        placeholders[paths.resolve_links(skill_folder) or skill_folder] = "<skill>"
        placeholders[skill_folder] = "<skill>"
        placeholders[board.sessions[card.session].cwd] = "."
        sessions.add(card.session)
    placeholders[os.path.expanduser("~")] = "~"
    for folder in sorted(placeholders, key=len, reverse=True):
        if len(paths.parts(folder)) > 1:
            text = text.replace(folder, placeholders[folder])
            text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", folder), "<project>")
    for session in sessions:
        if len(session) > 7:
            text = text.replace(session, "<id>")
    for regex, placeholder in _PRIVATE:
        text = re.sub(regex, placeholder, text)
    return text
