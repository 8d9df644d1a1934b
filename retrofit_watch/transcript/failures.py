"""Parses the client's message for a call that it did not run, or that a tool turned down."""

from __future__ import annotations

import re
from enum import Enum


class Cause(Enum):
    """The cause of a card's event. The client's message gives some; the rules work out the rest."""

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
    REVIEW = "review"  # a model's finding, whose summary gives the cause

    # Only stored cards have these causes.
    EMPTY_RESULT = "empty_result"
    DEPARTURE = "departure"


_WRAPPER = re.compile(r"</?tool_use_error>")
_EXIT_LINE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})[ \t]*\n?")
_BEFORE_USERS_WORDS = re.compile(r"the user said:\s*|reason for the rejection:\s*")
_LOAD_FAILURE = re.compile(
    r"(?:Error: )?Shell command [a-z ]{0,30}failed for pattern"
    r' "(!`[^`]{1,1000}`)":?(?: \[stderr\])?'
)
_HOOK_ERROR = re.compile(
    r"(?:Pre|Post)ToolUse:\S{1,80} hook (?:blocking )?error: (\[.{0,500}?\]: )?"
)
_PATH_IN_PLUGIN = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?\"?/([\w./-]+)")

# A log of a headless run does not mark its refusals.
_UNATTENDED_REFUSAL = re.compile(
    r".{0,400}?(?:needs approval\.|was blocked\. For security|can't be checked before it runs)"
)

# The client's phrase for each misuse of a tool, and a short name for the line that folds it away.
_TOOL_MISUSES = (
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
_CAUSES_BY_OPENING = (
    (("The user doesn't want to", "[Request interrupted by user", "User rejected"), Cause.REFUSED),
    (("Blocked:",), Cause.BLOCKED),
    (
        (
            "Claude requested permissions",
            "This command requires approval",
            "Permission to ",
            "Permission for this",
            "This Bash command contains multiple operations",
        ),
        Cause.PERMISSION_DENIED,
    ),
    (
        (
            "File does not exist",
            "Path does not exist",
            "Directory does not exist",
            "Unknown skill",
            "Error: No such tool available",
            "No such tool available",
            "Agent type '",
        ),
        Cause.NOT_FOUND,
    ),
)
# The client's advice, which follows the reason on the same line, starts with one of these.
_ADVICE_OPENINGS = (
    ". Available agents",
    ". Note: your current",
    ". Run blocking commands",
    ". Use offset",
)


class FailedResult:
    """The parts of a failed call's result. `cause` is None if the output is a program's own."""

    def __init__(self, text: str, was_denied: bool = False) -> None:
        text = _WRAPPER.sub("", text).strip()
        self.status: int | None = None  # the exit code, if a program ran
        self.output = text
        self.mechanics = ""  # a short name for the misuse of a tool, if that is what failed
        self.cause: Cause | None = None
        if exit_line := _EXIT_LINE.match(text):
            self.status = int(exit_line[1])
            self.output = text[exit_line.end() :]
        else:
            self.mechanics = _name_tool_misuse(text)
            self.cause = self._find_cause()
            if was_denied and self.cause is None:
                self.cause = Cause.PERMISSION_DENIED

    @property
    def users_words(self) -> str:
        """What the user typed as they refused the call."""
        match = _BEFORE_USERS_WORDS.search(self.output)
        return self.output[match.end() :].partition("\n\nNote:")[0].strip() if match else ""

    @property
    def failed_at_load(self) -> tuple[str, str]:
        """The load-time command that kept a skill from loading, as written, and its output."""
        match = _LOAD_FAILURE.match(self.output)
        return (match[1], self.output[match.end() :].strip()) if match else ("", "")

    @property
    def plugin_hook(self) -> str:
        """The file, within its plugin, of the hook that blocked the call."""
        hook = _HOOK_ERROR.match(self.output)
        match = _PATH_IN_PLUGIN.search(hook[1] or "") if hook else None
        return match[1] if match else ""

    @property
    def message(self) -> str:
        """The output, less the words by which the client introduces a hook's."""
        hook = _HOOK_ERROR.match(self.output)
        return (self.output[hook.end() :] if hook else self.output).strip()

    @property
    def reason(self) -> str:
        """The first line of the client's message, without its framing and advice."""
        first_line, _, rest = self.message.partition("\n")
        if first_line.endswith(":"):
            next_line = rest.strip().partition("\n")[0]
            return f"{first_line} {next_line}"
        for advice in _ADVICE_OPENINGS:
            if advice in first_line:
                return first_line.partition(advice)[0]
        return first_line

    def _find_cause(self) -> Cause | None:
        """Return the cause that the client's message gives; None if it is no known message."""
        if _HOOK_ERROR.match(self.output):
            return Cause.BLOCKED_BY_HOOK
        for openings, cause in _CAUSES_BY_OPENING:
            if self.output.startswith(openings):
                return cause
        if _UNATTENDED_REFUSAL.match(self.output):
            return Cause.PERMISSION_DENIED
        return Cause.TOOL_MECHANICS if self.mechanics else None


def _name_tool_misuse(text: str) -> str:
    """Return a short name for the misuse of a tool that an error reports; empty if none."""
    opening = text[:200]
    for phrase, name in _TOOL_MISUSES:
        if phrase in opening:
            return name
    return ""
