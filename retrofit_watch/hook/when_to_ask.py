"""Is a person there, and is this the moment to ask them?"""

from __future__ import annotations

import os

from retrofit_watch.system import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.hook.session import HookSession
    from retrofit_watch.system.jsonl import Json

ATTENDED_ENTRYPOINTS = ("cli", "claude-desktop")
QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")


def is_attended() -> bool:
    """When in doubt, no: a needless entry costs less than a paid turn."""
    if os.environ.get("RETROFIT_WATCH") == "force":
        return True
    if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
        return attended == "1"
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    return not entrypoint or entrypoint in ATTENDED_ENTRYPOINTS


def last_words(payload: Json, session: HookSession) -> str:
    return jsonl.text(payload, "last_assistant_message") or session.last_reply


def waits_on_user(payload: Json, session: HookSession) -> bool:
    """Whether the turn ended on a question or a plan, which a retro would push out of sight."""
    return (
        last_words(payload, session).rstrip().endswith("?")
        or session.last_tool in QUESTION_TOOLS
        or payload.get("permission_mode") == "plan"
    )
