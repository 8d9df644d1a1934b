"""The line by which a command that exited 0 says that it went wrong."""

from __future__ import annotations

import re

from retrofit_watch.rules.failures import causes
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clean
from retrofit_watch.text.shell import Segment

MAX_CHARS = 20_000  # from each end of the output

# Quick to look for, and in every line that could be taken.
_SUSPICIOUS = (
    *("rror", "ERR", "rro:", "atal", "FATAL", "nvalid", "ot found", "ot Found", "o such", "nknown"),
    *("nrecog", "llegal", "enied", "ailed", "annot", "xception", "o matches", "bad ", "ão "),
    *("o rule", "GraphQL", "ot defined", "orbidden", "nauthorized", "panic", "HTTP 4", "unbound"),
)
_SPEAKER = re.compile(r"(\(eval\)|[\w./-]{1,200}):(?: line \d+:|\d+:)? (.+)")
_SHELLS = frozenset(("bash", "sh", "zsh", "dash", "(eval)"))
_LABEL = re.compile(
    r"(?i:(?:usage )?error|erro|fatal|npm error|npm ERR!)(?: \w+)?[: ] {0,2}\S"
    r"|\W{0,2}ERR_[A-Z_]+\W? |An error occurred \(|GraphQL: |panic: |.*\(HTTP 4\d\d\)$"
)
_FRAME = " │╭╮╰╯─*"
_REFUSAL = re.compile(
    r"(?:unknown|unrecognized|invalid|no such) (?:\w+ )?(?:flag|option|command|field)\b"
    r"|flag provided but not defined|failed to [a-z ]{1,40}: ",
    re.IGNORECASE,
)
# What these print is other text, whose errors are not theirs.
_SHOWING = frozenset(
    ("cat", "head", "tail", "sed", "awk", "grep", "rg", "less", "find", "journalctl")
)
_SHOWING_WORDS = frozenset(
    ("log", "logs", "diff", "show", "view", "blame", "capture-pane", "--help", "-h", "help")
)
# At the very start, these are the program's own all the same: git's, aws's, kubectl's and gh's.
_OWN_LABELS = ("fatal: ", "An error occurred (", "Error from server", "GraphQL: ")


def find(output: str, command: str) -> str | None:
    if len(output) > 2 * MAX_CHARS:
        output = f"{output[:MAX_CHARS]}\n{output[-MAX_CHARS:]}"
    if not any(map(output.__contains__, _SUSPICIOUS)):
        return None
    output, segments = clean(output), shell_words.commands(command)
    programs = {base_name(word) for each in segments for word in (*each.prefix, each.program)}
    may_quote = any(map(_shows_other_text, filter(shell_words.is_core, segments)))
    opening = output.lstrip()
    in_traceback = output.rstrip().rpartition("\n")[2].startswith("Node.js v")
    for line in output.split("\n"):
        line = line[: causes.MAX_LINE].rstrip()
        spoken = _SPEAKER.match(line)
        speaker = base_name(spoken[1]) if spoken else ""
        if spoken and (speaker in programs or (speaker in _SHELLS and not may_quote)):
            said = spoken[2] if causes.is_banner(line) else spoken[2].lstrip(_FRAME)
            is_error = causes.is_complaint(said) and not causes.is_banner(said)
        elif may_quote and not (line.startswith(_OWN_LABELS) and opening.startswith(line)):
            continue
        else:
            in_traceback |= line.startswith("Traceback (most")
            is_error = causes.is_exception(line) if in_traceback else bool(_LABEL.match(line))
            # A refusal may have no label, but nothing except the usage comes before it.
            is_early = opening.startswith((line, "Usage:", "usage:"))
            if is_early and _REFUSAL.match(bare := line.strip(_FRAME)):
                return bare
            is_error = is_error and not causes.is_banner(line)
        if is_error:
            return line.strip()
    return None


def _shows_other_text(segment: Segment) -> bool:
    return segment.program in _SHOWING or not _SHOWING_WORDS.isdisjoint(segment.words[1:4])
