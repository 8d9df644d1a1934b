"""The client's own words for a call that it did not run, or that a tool turned down."""

from __future__ import annotations

import re
from enum import Enum


class Cause(Enum):
    """Why a point happened. The client's words give some; the rules work out the rest."""

    NOT_FOUND = "not_found"
    USAGE = "usage"
    TEST_FAILURE = "test_failure"
    NETWORK = "network"
    TIMEOUT = "timeout"
    NONZERO_EXIT = "nonzero_exit"
    PERMISSION_DENIED = "permission_denied"
    BLOCKED_BY_HOOK = "blocked_by_hook"
    BLOCKED = "blocked"
    REFUSED = "refused"
    TOOL_MECHANICS = "tool_mechanics"
    OTHER = "other"
    ABSENCE = "absence"
    SUBSTITUTION = "substitution"
    CORRECTION = "correction"
    INTERRUPT = "interrupt"
    OBJECTION = "objection"

    IN_BACKGROUND = "in_background"
    FOLLOW_UP = "follow_up"
    REVIEW = "review"  # a model's finding, whose summary says it

    # On stored cards only.
    EMPTY_RESULT = "empty_result"
    DEPARTURE = "departure"


_WRAPPER = re.compile(r"</?tool_use_error>")
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})[ \t]*\n?")
_USERS_WORDS = re.compile(r"the user said:\s*|reason for the rejection:\s*")
_AT_LOAD = re.compile(
    r"(?:Error: )?Shell command [a-z ]{0,30}failed for pattern"
    r' "(!`[^`]{1,1000}`)":?(?: \[stderr\])?'
)
_HOOK = re.compile(r"(?:Pre|Post)ToolUse:\S{1,80} hook (?:blocking )?error: (\[.{0,500}?\]: )?")
_IN_PLUGIN = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?\"?/([\w./-]+)")

# A log of a headless run does not mark its refusals.
_UNATTENDED_REFUSAL = re.compile(
    r".{0,400}?(?:needs approval\.|was blocked\. For security|can't be checked before it runs)"
)

# Each with a short name, for the line that folds it away.
_MECHANICS = (
    ("File has not been read yet", "edit before read"),
    ("File has been modified since read", "file changed since read"),
    ("File has been unexpectedly modified", "file changed since read"),
    ("String to replace not found", "string not found"),
    ("matches of the string to replace", "ambiguous string"),
    ("No changes to make", "empty edit"),
    ("exceeds maximum allowed", "file too large"),
    ("Sibling tool call errored", "cancelled sibling"),
    ("Cancelled: parallel tool call", "cancelled sibling"),
    ("InputValidationError", "malformed call"),
    ("EISDIR", "read a folder"),
)
_OPENINGS = (
    (("The user doesn't want to", "[Request interrupted by user", "User rejected"), Cause.REFUSED),
    (("Blocked:",), Cause.BLOCKED),
    (
        (
            *("Claude requested permissions", "This command requires approval", "Permission to "),
            *("Permission for this", "This Bash command contains multiple operations"),
        ),
        Cause.PERMISSION_DENIED,
    ),
    (
        (
            *("File does not exist", "Path does not exist", "Directory does not exist"),
            *(
                "Unknown skill",
                "Error: No such tool available",
                "No such tool available",
                "Agent type '",
            ),
        ),
        Cause.NOT_FOUND,
    ),
)


class FailedResult:
    """A failed result, taken apart. `cause` is None where the output is a program's own."""

    def __init__(self, text: str, was_denied: bool = False) -> None:
        text = _WRAPPER.sub("", text).strip()
        exit_line = _EXIT.match(text)
        self.status = int(exit_line[1]) if exit_line else None
        self.output = text[exit_line.end() :] if exit_line else text
        self.mechanics = "" if exit_line else _mechanics(text)
        self.cause = None if exit_line else self._cause()
        if was_denied and not (exit_line or self.cause):
            self.cause = Cause.PERMISSION_DENIED

    @property
    def users_words(self) -> str:
        """What the user typed as they refused the call."""
        found = _USERS_WORDS.search(self.output)
        return self.output[found.end() :].partition("\n\nNote:")[0].strip() if found else ""

    @property
    def failed_at_load(self) -> tuple[str, str]:
        """The load-time command that kept a skill from loading, as written, and its output."""
        found = _AT_LOAD.match(self.output)
        return (found[1], self.output[found.end() :].strip()) if found else ("", "")

    @property
    def plugin_hook(self) -> str:
        """The file, within its plugin, of the hook that blocked the call."""
        hook = _HOOK.match(self.output)
        found = _IN_PLUGIN.search(hook[1] or "") if hook else None
        return found[1] if found else ""

    @property
    def reason(self) -> str:
        """The first line of the client's message, without its framing and advice."""
        hook = _HOOK.match(self.output)
        first = self.output[hook.end() if hook else 0 :].strip().partition("\n")
        if first[0].endswith(":"):
            return f"{first[0]} {first[2].strip().partition(chr(10))[0]}"
        for advice in (
            ". Available agents",
            ". Note: your current",
            ". Run blocking commands",
            ". Use offset",
        ):
            if advice in first[0]:
                return first[0].partition(advice)[0]
        return first[0]

    def _cause(self) -> Cause | None:
        if _HOOK.match(self.output):
            return Cause.BLOCKED_BY_HOOK
        for openings, cause in _OPENINGS:
            if self.output.startswith(openings):
                return cause
        if _UNATTENDED_REFUSAL.match(self.output):
            return Cause.PERMISSION_DENIED
        return Cause.TOOL_MECHANICS if self.mechanics else None


def _mechanics(text: str) -> str:
    opening = text[:200]
    return next((name for phrase, name in _MECHANICS if phrase in opening), "")
