"""Why a call failed, and the one line that says so."""

from __future__ import annotations

import re

from retrofit_watch.signals import friction
from retrofit_watch.transcript.failures import Cause, Failure

NAMES = {
    Cause.NOT_FOUND: "not found",
    Cause.USAGE: "wrong usage",
    Cause.TEST_FAILURE: "failing test",
    Cause.NETWORK: "network",
    Cause.TIMEOUT: "timed out",
    Cause.NONZERO_EXIT: "non-zero exit",
    Cause.PERMISSION_DENIED: "permission denied",
    Cause.BLOCKED_BY_HOOK: "blocked by a hook",
    Cause.BLOCKED: "blocked by the client",
    Cause.REFUSED: "refused by the user",
    Cause.TOOL_MECHANICS: "tool mechanics",
    Cause.OTHER: "tool error",
    Cause.ABSENCE: "noticed as missing",
    Cause.SUBSTITUTION: '"instead of"',
    Cause.CORRECTION: "corrected by the user",
    Cause.INTERRUPT: "interrupted",
}

NO_MESSAGE = "with no error message"
MAX_LINE = 400

_TEST_VERDICT = re.compile(
    r"FAILED \S+::|--- FAIL: |FAIL:? \S|test \S+ \.\.\. FAILED|not ok \d|● \S.* › "
)
_BANNER = re.compile(
    r"[=_*#~-]{3}|\W*$|Traceback |usage:|(?:npm )?warn(?:ing)?\b|note:|hint:|\d+ (?:passed|failed)"
    r"|npm (?:error|ERR!)(?: code | errno | syscall | path | A complete log|$)"
    r"|(?:g?make(?:\[\d+\])?: \*\*\* \[)|error: (?:could not compile|aborting due)|exit status \d"
    r"|at \S+ \(|raise |throw |Shell cwd was reset|\.\.\. \[\d+ \w+ truncated\]|\[…\]",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"(?:E +)?[\w.]{0,100}(?:Error|Exception)\b(?::|$)")
_LABELLED = re.compile(r"\b(?:error|fatal|panic|failed)(?:\[\w+\]| [A-Z]+\d+)?[:!]", re.IGNORECASE)
_LOCATED = re.compile(r"[^\s:]{1,200}\.\w{1,5}:\d+(?::\d+)?: ")
_COMPLAINT = re.compile(
    r"\b(?:error|cannot|can't|could not|couldn't|unable to|failed|invalid|missing|must)\b",
    re.IGNORECASE,
)
# What a program's own words say of the cause; the first that fits.
_SYMPTOMS = (
    (
        Cause.PERMISSION_DENIED,
        ("permission denied", "operation not permitted", "eacces", "unauthorized"),
    ),
    (Cause.TIMEOUT, ("timed out", "deadline exceeded")),
    (
        Cause.NETWORK,
        (
            *("could not resolve", "connection refused", "econnrefused", "unable to access '"),
            *("network is unreachable", "failed to connect", "getaddrinfo"),
        ),
    ),
    (
        Cause.USAGE,
        (
            *(
                "unknown flag",
                "unknown option",
                "unknown command",
                "unrecognized ",
                "no such option",
            ),
            *("invalid option", "illegal option", "invalid choice", "unexpected argument"),
            *("arguments are required", "is not a git command", "unknown shorthand flag"),
        ),
    ),
    (
        Cause.NOT_FOUND,
        (
            *("no such file", "not found", "does not exist", "doesn't exist", "cannot find"),
            *("no module named", "missing script", "no rule to make target", "enoent"),
            *("no matching files", "no config file", "could not find", "can't open file"),
        ),
    ),
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def diagnose(failure: Failure, subject: str) -> tuple[Cause, str]:
    """(cause, summary). `subject` names the call, for a message that does not."""
    if failure.cause is Cause.REFUSED:
        words = failure.users_words
        return Cause.REFUSED, f"refused: {words}" if words else f"refused {subject}"
    if failure.cause:
        is_bare = failure.reason.rstrip(".").endswith(("does not exist", "requires approval"))
        return (
            failure.cause,
            f"{failure.reason.rstrip('.')}: {subject}" if is_bare else failure.reason,
        )

    fallback = Cause.OTHER if failure.status is None else Cause.NONZERO_EXIT
    lines = [line.strip()[:MAX_LINE] for line in failure.output.split("\n")]
    if verdict := next((line for line in lines if _TEST_VERDICT.match(line)), None):
        return Cause.TEST_FAILURE, verdict
    lines = [line for line in lines if not is_banner(line)]
    summary = _telling_line(lines)
    if summary is None:
        if lines and failure.status is None:
            return fallback, lines[0]
        if lines and any(map(str.isalpha, lines[-1])):
            return fallback, lines[-1]
        ending = "failed" if failure.status is None else f"exited with {failure.status}"
        return fallback, f"{subject} {ending}, {NO_MESSAGE}"
    by_status = {126: Cause.PERMISSION_DENIED, 127: Cause.NOT_FOUND}.get(failure.status or 0)
    return _symptom(summary) or by_status or fallback, summary


def is_banner(line: str) -> bool:
    """Whether a line of output is framing, which never says what went wrong."""
    return _BANNER.match(line.strip()[:MAX_LINE]) is not None


def narrating_sentences(reply: str, phrase: str) -> list[str]:
    """The sentences that hold the phrase, each cut down to the words around it."""
    found = []
    for sentence in _SENTENCE_END.split(reply):
        at = friction.plain(sentence).find(phrase)
        if at != -1:
            start = sentence.find(" ", at - 90, at) + 1 if at > 90 else 0
            found.append(("… " if start else "") + sentence[start : at + 110].strip(" -*"))
    return found or [phrase]


def _telling_line(lines: list[str]) -> str | None:
    """A traceback ends with its cause; compilers and tools begin with theirs."""
    for line in reversed(lines):
        if _EXCEPTION.match(line) and not line.startswith("Error"):
            return line.removeprefix("E ").strip()
    for tells in (_LABELLED.search, _symptom, _LOCATED.match, _COMPLAINT.search):
        for line in lines:
            if tells(line):
                return line
    return None


def _symptom(line: str) -> Cause | None:
    line = line.lower()
    return next((cause for cause, words in _SYMPTOMS if any(map(line.__contains__, words))), None)
