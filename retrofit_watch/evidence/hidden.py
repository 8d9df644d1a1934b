"""Hidden failures: a command went wrong, and a pipe, `|| true` or a script made it exit 0."""

from __future__ import annotations

import re

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.attempts import Complaint
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clean
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.failures import Cause

MAX_CHARS = 20_000  # from each end of the output

# Quick to look for, and in every line that the rules below could take.
_SUSPICIOUS = re.compile(
    r"rror|ERROR|rro:|atal|FATAL|nvalid|ot [fF]ound|o such|nknown|nrecog|llegal|enied|ailed|annot"
    r"|sage:|xception|false|o matches|bad |ão "
)
_SPEAKER = re.compile(r"(\(eval\)|[\w./-]{1,200}):(?: line \d+:|\d+:)? (.+)")
_SHELLS = frozenset(("bash", "sh", "zsh", "dash", "(eval)"))
_LABEL = re.compile(r"(?:error|erro|fatal|npm error|npm ERR!)(?: \w+)?[: ] ?\S", re.IGNORECASE)
_REFUSAL = re.compile(
    r"(?:unknown|unrecognized|invalid) (?:\w+ )?(?:flag|option|command|field)\b", re.I
)
_JSON_FAILURE = re.compile(
    r'\{\s*"(?:(?:ok|success)":\s*false|errors?":\s*["{]|status":\s*"error")'
)
# What these print is other text, whose errors are not theirs.
_SHOWING = frozenset(
    ("cat", "head", "tail", "sed", "awk", "grep", "rg", "less", "find", "journalctl")
)
_SHOWING_WORDS = frozenset(
    ("log", "logs", "diff", "show", "view", "blame", "capture-pane", "--help", "-h", "help")
)
_NOTHING = re.compile(
    r"\s*(?:\(\w+ completed with no output\)|\[\s*\]|\{\s*\}|null|No files found)?"
    r"\s*(?:Shell cwd was reset.*)?"
)
_NONE_COUNTED = re.compile(r'\{[^{}]{0,200}"(?:count|total)":\s*0\b[^{}]{0,200}\}\s*')


def complaint_in(output: str, segments: list[Segment]) -> Complaint | None:
    if len(output) > 2 * MAX_CHARS:
        output = f"{output[:MAX_CHARS]}\n{output[-MAX_CHARS:]}"
    if not _SUSPICIOUS.search(output):
        return None
    output = clean(output)
    programs = {paths.base_name(word) for each in segments for word in (*each.prefix, each.program)}
    may_quote = any(map(_shows_other_text, filter(shell_words.is_core, segments)))
    in_traceback = False
    for line in output.split("\n"):
        line = line[: causes.MAX_LINE].rstrip()
        spoken = _SPEAKER.match(line)
        speaker = paths.base_name(spoken[1]) if spoken else ""
        if spoken and (speaker in programs or (speaker in _SHELLS and not may_quote)):
            is_error = causes.is_complaint(spoken[2]) and not causes.is_banner(spoken[2])
        elif may_quote and not (line.startswith("fatal: ") and output.startswith(line)):
            continue
        else:
            in_traceback |= line.startswith("Traceback (most")
            is_error = causes.is_exception(line) if in_traceback else bool(_LABEL.match(line))
            # An argument parser's refusal is all that its program prints, and may have no label.
            is_error |= output.startswith(line) and _REFUSAL.match(line) is not None
            is_error = is_error and not causes.is_banner(line)
        if is_error:
            return Complaint(causes.symptom_in(line) or Cause.OTHER, line, output)
    if not may_quote and _JSON_FAILURE.match(output):
        line = " ".join(output[: causes.MAX_LINE].split())
        return Complaint(causes.symptom_in(line) or Cause.OTHER, line, output)
    return None


def is_empty(output: str) -> bool:
    return len(output) < 500 and bool(_NOTHING.fullmatch(output) or _NONE_COUNTED.fullmatch(output))


def _shows_other_text(segment: Segment) -> bool:
    return segment.program in _SHOWING or not _SHOWING_WORDS.isdisjoint(segment.words[1:4])
