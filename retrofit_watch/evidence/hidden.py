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
    r"|sage:|xception|false|o matches|bad |ão |o rule|ERR_|GraphQL|ot defined|orbidden"
    r"|nauthorized|panic|HTTP 4|ot Allowed|[✗✘✖❌]"
)
_SPEAKER = re.compile(r"(\(eval\)|[\w./-]{1,200}):(?: line \d+:|\d+:)? (.+)")
_SHELLS = frozenset(("bash", "sh", "zsh", "dash", "(eval)"))
_LABEL = re.compile(
    r"(?i:(?:usage )?error|erro|fatal|npm error|npm ERR!)(?: \w+)?[: ] {0,2}\S"
    r"|\W{0,2}ERR_[A-Z_]+\W? |An error occurred \(|GraphQL: |panic: |.*\(HTTP 4\d\d\)$"
)
# A script's own mark for an error. Before its last line, it may be one finding among many.
_MARK = re.compile(r"(?:\[(?:ERROR|FATAL)\]|[✗✘✖❌]) ")
_FRAME = " │╭╮╰╯─*"
_REFUSAL = re.compile(
    r"(?:unknown|unrecognized|invalid|no such) (?:\w+ )?(?:flag|option|command|field)\b"
    r"|flag provided but not defined|failed to [a-z ]{1,40}: ",
    re.IGNORECASE,
)
# `curl` exits 0 whatever the server answers.
_TURNED_AWAY = re.compile(
    r"""(?:^|["\d] ?)(?:(?:page )?not found|unauthorized|forbidden|method not allowed)(?:"|$)"""
    r"|\bCannot (?:GET|POST|PUT|DELETE) /",
    re.IGNORECASE,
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
# At the very start, these are the program's own all the same: git's, aws's, kubectl's and gh's.
_OWN_LABELS = ("fatal: ", "An error occurred (", "Error from server", "GraphQL: ")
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
    line = (
        _error_line(output, programs, may_quote)
        or _refusal_of_a_word(output, segments)
        or (None if may_quote else _failure_as_a_whole(output, programs))
    )
    if not line:
        return None
    is_of_tests = causes.failed_tests(causes.lines_of(output)) is not None
    cause = Cause.TEST_FAILURE if is_of_tests else causes.symptom_in(line)
    return Complaint(cause or Cause.OTHER, line, output)


def _error_line(output: str, programs: set[str], may_quote: bool) -> str | None:
    opening, last = output.lstrip(), _last_line(output)
    in_traceback = last.startswith("Node.js v")
    for line in output.split("\n"):
        line = line[: causes.MAX_LINE].rstrip()
        spoken = _SPEAKER.match(line)
        speaker = paths.base_name(spoken[1]) if spoken else ""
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


def _refusal_of_a_word(output: str, segments: list[Segment]) -> str | None:
    """Wherever it stands, `unknown command "x"` is about this call if the call has `x`."""
    calling = (each for each in segments if each.program not in _SHOWING)
    words = {part for each in calling for word in each.words[1:] for part in word.split(",")}
    for line in (each[: causes.MAX_LINE] for each in output.split("\n")):
        refusal = _REFUSAL.match(line)
        refused = line[refusal.end() :].split() if refusal else []
        if any(each.strip("\"'`") in words for each in refused[:2]):
            return line.rstrip()
    return None


def _failure_as_a_whole(output: str, programs: set[str]) -> str | None:
    line = " ".join(output[: causes.MAX_LINE].split())
    is_a_short_answer = "curl" in programs and len(output) < causes.MAX_LINE
    if _JSON_FAILURE.match(output) or (is_a_short_answer and _TURNED_AWAY.search(line)):
        return line
    last = _last_line(output)
    mark = _MARK.match(last)
    has_died = causes.is_complaint(last[mark.end() :]) if mark else causes.is_exception(last)
    is_only_usage = last == output.strip() and last.lower().startswith("usage: ")
    return last if has_died or is_only_usage else None


def _last_line(output: str) -> str:
    return output.rstrip().rpartition("\n")[2][: causes.MAX_LINE]


def is_empty(output: str) -> bool:
    return len(output) < 500 and bool(_NOTHING.fullmatch(output) or _NONE_COUNTED.fullmatch(output))


def _shows_other_text(segment: Segment) -> bool:
    return segment.program in _SHOWING or not _SHOWING_WORDS.isdisjoint(segment.words[1:4])
