"""The cause and the summary that format 1 gave a command's output. Frozen, as `keys` is."""

from __future__ import annotations

import re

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
        "permission_denied",
        ("permission denied", "operation not permitted", "eacces", "unauthorized"),
    ),
    ("timeout", ("timed out", "deadline exceeded")),
    (
        "network",
        (
            *("could not resolve", "connection refused", "econnrefused", "unable to access '"),
            *("network is unreachable", "failed to connect", "getaddrinfo"),
        ),
    ),
    (
        "usage",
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
        "not_found",
        (
            *("no such file", "not found", "does not exist", "doesn't exist", "cannot find"),
            *("no module named", "missing script", "no rule to make target", "enoent"),
            *("no matching files", "no config file", "could not find", "can't open file"),
        ),
    ),
)


def diagnose(output: str, status: int | None) -> tuple[str, str]:
    """The summary is empty where the output had none."""
    fallback = "other" if status is None else "nonzero_exit"
    lines = [line.strip()[:400] for line in output.split("\n")]
    if verdict := next((line for line in lines if _TEST_VERDICT.match(line)), None):
        return "test_failure", verdict
    lines = [line for line in lines if not _BANNER.match(line)]
    if summary := _telling_line(lines):
        by_status = {126: "permission_denied", 127: "not_found"}.get(status or 0)
        return _symptom(summary) or by_status or fallback, summary
    if lines and status is None:
        return fallback, lines[0]
    return fallback, lines[-1] if lines and any(map(str.isalpha, lines[-1])) else ""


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


def _symptom(line: str) -> str | None:
    line = line.lower()
    return next((cause for cause, words in _SYMPTOMS if any(map(line.__contains__, words))), None)
