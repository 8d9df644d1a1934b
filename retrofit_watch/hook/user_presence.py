"""Decides whether a person is present, and whether this is the moment to ask for a retro."""

from __future__ import annotations

import os

from retrofit_watch.system import jsonl
from retrofit_watch.transcript.events import QUESTION_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.hook.session import HookSession
    from retrofit_watch.system.jsonl import Json

ATTENDED_ENTRYPOINTS = ("cli", "claude-desktop")


def is_attended() -> bool:
    """Tell from the environment whether a person is present in the session.

    An unknown value counts as no, because a needless entry costs less than a paid turn.
    """
    if os.environ.get("RETROFIT_WATCH") == "force":
        return True
    if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
        return attended == "1"
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    return not entrypoint or entrypoint in ATTENDED_ENTRYPOINTS


def get_last_message(payload: Json, session: HookSession) -> str:
    """Return Claude's last message, from the payload or else from the transcript."""
    return jsonl.text(payload, "last_assistant_message") or session.last_reply


def is_waiting_for_user(payload: Json, session: HookSession) -> bool:
    """Tell whether the turn ended on a question or a plan, which a retro would hide."""
    return (
        get_last_message(payload, session).rstrip().endswith("?")
        or session.last_tool in QUESTION_TOOLS
        or payload.get("permission_mode") == "plan"
    )
