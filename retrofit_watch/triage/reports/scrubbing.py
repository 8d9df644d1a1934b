"""Takes this machine out of a text that others will read: its folders, ids and addresses."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from retrofit_watch.runs.card import Card
from retrofit_watch.system import paths
from retrofit_watch.triage.board import Board

_PRIVATE = (
    (r"(?:[A-Za-z]:)?[\\/]{1,2}(?:Users|home)[\\/]{1,2}[^\\/\s\"']+|/root\b", "~"),
    (r"(?<![\w-])(?:[A-Za-z]-)?-(?:Users|home|root)-[\w.-]+", "<project>"),  # the client's spelling
    (r"[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|…)", "<id>"),
    (r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@[A-Za-z][\w-]{0,60}\.[A-Za-z.]{2,30}", "<address>"),
)


def scrubbed(text: str, cards: Iterable[Card], board: Board) -> str:
    """`cards` are those that it tells of."""
    names, sessions = {}, set()
    for card in cards:
        folder = card.owner.path
        names.update(dict.fromkeys([paths.real(folder) or folder, folder], "<skill>"))
        names[board.sessions[card.session].cwd] = "."
        sessions.add(card.session)
    names[os.path.expanduser("~")] = "~"
    for place in sorted(names, key=len, reverse=True):
        if len(paths.parts(place)) > 1:
            text = text.replace(place, names[place])
            text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", place), "<project>")
    for session in (each for each in sessions if len(each) > 7):
        text = text.replace(session, "<id>")
    for shape, name in _PRIVATE:
        text = re.sub(shape, name, text)
    return text
