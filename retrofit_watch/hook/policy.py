"""Is a person there, and is this the moment to ask them?"""

from __future__ import annotations

import os

ATTENDED_ENTRYPOINTS = ("cli", "claude-desktop")


def is_attended() -> bool:
    """When in doubt, no: a needless entry costs less than a paid turn."""
    if os.environ.get("RETROFIT_WATCH") == "force":
        return True
    if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
        return attended == "1"
    return is_attended_entrypoint(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))


def is_attended_entrypoint(entrypoint: str) -> bool:
    return not entrypoint or entrypoint in ATTENDED_ENTRYPOINTS
