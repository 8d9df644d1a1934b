"""Finds the line by which a command that exited 0 says that it went wrong."""

from __future__ import annotations

import re

from retrofit_watch.rules.failures import causes
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clean
from retrofit_watch.text.shell import Segment

MAX_CHARS = 20_000  # the characters that are read from each end of the output

# An output with none of these fragments is not read further. They are quick to look for.
_SUSPICIOUS = (
    "rror",
    "ERR",
    "rro:",
    "atal",
    "FATAL",
    "nvalid",
    "ot found",
    "ot Found",
    "o such",
    "nknown",
    "nrecog",
    "llegal",
    "enied",
    "ailed",
    "annot",
    "xception",
    "o matches",
    "bad ",
    "ão ",
    "o rule",
    "GraphQL",
    "ot defined",
    "orbidden",
    "nauthorized",
    "panic",
    "HTTP 4",
    "unbound",
)
# Matches a line such as `git: message`. The groups are the program and its message.
_SPEAKER = re.compile(r"(\(eval\)|[\w./-]{1,200}):(?: line \d+:|\d+:)? (.+)")
_SHELLS = frozenset(("bash", "sh", "zsh", "dash", "(eval)"))
# Matches a line that is labelled as an error.
_LABEL = re.compile(
    r"(?i:(?:usage )?error|erro|fatal|npm error|npm ERR!)(?: \w+)?[: ] {0,2}\S"
    r"|\W{0,2}ERR_[A-Z_]+\W? |An error occurred \(|GraphQL: |panic: |.*\(HTTP 4\d\d\)$"
)
# Some programs draw a box around an error with these characters.
_FRAME = " │╭╮╰╯─*"
# Matches an error that has no label, such as "unknown flag".
_REFUSAL = re.compile(
    r"(?:unknown|unrecognized|invalid|no such) (?:\w+ )?(?:flag|option|command|field)\b"
    r"|flag provided but not defined|failed to [a-z ]{1,40}: ",
    re.IGNORECASE,
)
# These programs and arguments print other text, so an error in their output is not their own.
_SHOWING = frozenset(
    ("cat", "head", "tail", "sed", "awk", "grep", "rg", "less", "find", "journalctl")
)
_SHOWING_WORDS = frozenset(
    ("log", "logs", "diff", "show", "view", "blame", "capture-pane", "--help", "-h", "help")
)
# At the very start of the output, these are still the program's own: git, aws, kubectl or gh.
_OWN_LABELS = ("fatal: ", "An error occurred (", "Error from server", "GraphQL: ")


def find(output: str, command: str) -> str | None:
    """Return the first line of the output that is the command's own error, or None."""
    if len(output) > 2 * MAX_CHARS:
        output = f"{output[:MAX_CHARS]}\n{output[-MAX_CHARS:]}"
    if not any(map(output.__contains__, _SUSPICIOUS)):
        return None
    output = clean(output)
    segments = shell_words.commands(command)
    programs = {
        base_name(word) for segment in segments for word in (*segment.prefix, segment.program)
    }
    may_quote = any(
        _shows_other_text(segment) for segment in segments if shell_words.is_core(segment)
    )
    opening = output.lstrip()
    in_traceback = output.rstrip().rpartition("\n")[2].startswith("Node.js v")
    for line in output.split("\n"):
        line = line[: causes.MAX_LINE].rstrip()
        spoken = _SPEAKER.match(line)
        speaker = base_name(spoken[1]) if spoken else ""
        if spoken and (speaker in programs or (speaker in _SHELLS and not may_quote)):
            message = spoken[2] if causes.is_banner(line) else spoken[2].lstrip(_FRAME)
            if causes.is_complaint(message) and not causes.is_banner(message):
                return line.strip()
            continue
        if may_quote and not (line.startswith(_OWN_LABELS) and opening.startswith(line)):
            continue
        if line.startswith("Traceback (most"):
            in_traceback = True
        # A refusal may have no label, but nothing except the usage comes before it.
        if opening.startswith((line, "Usage:", "usage:")):
            unframed = line.strip(_FRAME)
            if _REFUSAL.match(unframed):
                return unframed
        is_error = causes.is_exception(line) if in_traceback else bool(_LABEL.match(line))
        if is_error and not causes.is_banner(line):
            return line.strip()
    return None


def _shows_other_text(segment: Segment) -> bool:
    """Tell whether the segment prints text from elsewhere, such as a file, a log or a diff."""
    return segment.program in _SHOWING or not _SHOWING_WORDS.isdisjoint(segment.words[1:4])
