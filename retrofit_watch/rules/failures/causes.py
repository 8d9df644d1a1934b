"""Finds why a call failed, and the one line of its output that says so."""

from __future__ import annotations

import re

from retrofit_watch.runs.card import NO_MESSAGE
from retrofit_watch.transcript.failures import Cause, FailedResult

MAX_LINE = 400
MAX_LINES = 2000  # the lines that are read from each end of an output

# Matches the line by which a test runner reports one failed test.
_TEST_VERDICT = re.compile(
    r"FAILED \S+::|--- FAIL: |FAIL:? +\S|test \S+ \.\.\. FAILED|not ok \d|● \S.* › |\(fail\) "
    r"|(?:FAIL|ERROR): test|\d+\) \S.* (?:FAILED|›)|rspec \./"
)
# Matches the total that most test runners end with: "12 tests, 1 failure" or "Failed: 1".
_FAILURE_COUNT = re.compile(r"\b[1-9]\d* fail(?:ed|ures?|ing)?\b(?!:)|\bFail(?:ures|ed): +[1-9]")
# Matches a sign that such a total counts tests.
_ABOUT_TESTS = re.compile(r"\b(?:[Tt]ests?|examples?|specs?|Passed)\b|^\d+ fail(?:ing)?$")
# Matches framing: a ruled line, a warning, a hint, a stack frame or a closing summary.
_BANNER = re.compile(
    r"[=_*#~-]{3}|==> |\W*$|Traceback |usage:|(?:npm )?(?:warn(?:ing)?|notice)\b|note:|hint:"
    r"|\d+ (?:passed|failed)|npm (?:error|ERR!)(?: (?:code|errno|syscall|path|A complete) |$)"
    r"|(?:g?make(?:\[\d+\])?: \*\*\* \[)|error: (?:could not compile|aborting due)|exit status \d"
    r"|at \S+ \(|raise |throw |Shell cwd was reset|\.\.\. \[\d+ \w+ truncated\]|\[…\]"
    r"|(?:for help|for more information|try '|run '|see ')",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"(?:E +)?[\w.]{0,100}(?:Error|Exception)\b(?::|$| \[)")
# Matches a label such as `error:`, `FATAL` or a cross.
_LABELLED = re.compile(
    r"(?i:\b(?:error|erro|fatal|panic|failed)(?:\[\w+\]| [A-Z]+\d+)?[:!])"
    r"|^\W{0,3}(?:ERROR|FATAL)\b|^[✗✘✖❌] "
)
# Matches a label that a tool repeats on every line of a message, such as `npm error`.
_REPEATED_LABEL = re.compile(r"(?:\w+ )?(?i:error|err!) ")
# Matches a place in a source file, such as `app.py:12:5`.
_LOCATED = re.compile(r"[^\s:(]{1,200}\.\w{1,5}(?::\d+(?::\d+)?|\(\d+,\d+\)):? ")
_COMPILER = re.compile(r"error(?:\[E\d+\]| (?:TS|CS)\d+):")
# Matches a word that is typical of an error message.
_COMPLAINT = re.compile(
    r"\b(?:errors?|cannot|can't|could not|couldn't|unable to|failed|invalid|missing|must"
    r"|unexpected|unknown|illegal|rejected|refus(?:ed|ing)|forbidden|ignored|conflict|deprecated"
    r"|requires|(?:un|not )supported|not allowed|already exists|unbound variable"
    r"|falh(?:a|ou)|inválid[oa]|não foi possível)\b",
    re.IGNORECASE,
)
# Pairs each cause with the words by which programs report it. The first that matches wins.
_SYMPTOMS = [
    (cause, re.compile(words))
    for cause, words in (
        (
            Cause.PERMISSION_DENIED,
            "permission denied|operation not permitted|eacces|unauthorized|permissão negada",
        ),
        (Cause.TIMEOUT, "timed out|deadline exceeded"),
        (
            Cause.NETWORK,
            "could not resolve host|connection refused|econnrefused|unable to access '"
            "|network is unreachable|failed to connect|getaddrinfo|no such host|connection reset"
            "|bad gateway|service unavailable|rate limit exceeded|too many requests",
        ),
        (
            Cause.USAGE,
            "unknown (?:shorthand |json )?(?:flag|option|command|subcommand|argument|field|switch)"
            "|(?:unknown|unexpected|invalid) (?:param|keyword|propert)"
            "|unrecognized |no such (?:option|command)"
            "|(?:invalid|illegal|bad) (?:option|choice|flag)"
            "|unexpected argument|arguments are required|required flag|requires an argument"
            "|is not a git command|flag provided but not defined|accepts (?:at most )?\\d+ arg"
            "|syntax error|parse error|failed to parse|bad substitution"
            "|invalid (?:arguments|params)|input validation error|usage error|cannot be used with"
            "|invalid (?:regular|escape|repe)|operand invalid|opção inválida|opção desconhecida",
        ),
        (
            Cause.NOT_FOUND,
            "no such file|not found|does not exist|doesn't exist|cannot find|no module named"
            "|missing script|no rule to make target|enoent|no matching files|no config file"
            "|could not find|can't open file|is not recognized as|no matches found"
            "|status code 4(?:04|10)|não encontrad|inexistente|não existe",
        ),
    )
]


def diagnose(failure: FailedResult, subject: str) -> tuple[Cause, str]:
    """Return a failure's cause and a one-line summary.

    `subject` names the call, and goes in the summary when the message alone would say too little.
    """
    if failure.cause is Cause.REFUSED:
        words = failure.users_words
        return Cause.REFUSED, f"refused: {words}" if words else f"refused {subject}"
    if failure.cause:
        reason = failure.reason.rstrip(".")
        if reason.endswith(("does not exist", "requires approval")):
            return failure.cause, f"{reason}: {subject}"
        return failure.cause, failure.reason

    fallback = Cause.OTHER if failure.status is None else Cause.NONZERO_EXIT
    all_lines = split_output(failure.output)
    if verdict := find_test_failure(all_lines):
        return Cause.TEST_FAILURE, verdict
    lines = [line for line in all_lines if not is_banner(line)]
    if summary := _find_summary_line(lines):
        by_status = {126: Cause.PERMISSION_DENIED, 127: Cause.NOT_FOUND}.get(failure.status or 0)
        return find_cause_in(summary) or by_status or fallback, summary
    for line in all_lines:
        if line.lower().startswith("usage:"):
            return Cause.USAGE, line
    if lines and failure.status is None:
        return fallback, lines[0]
    if lines and any(map(str.isalpha, lines[-1])):
        return fallback, lines[-1]
    ending = "failed" if failure.status is None else f"exited with {failure.status}"
    return fallback, f"{subject} {ending}, {NO_MESSAGE}"


def find_test_failure(lines: list[str]) -> str | None:
    """Return the line that reports the first failed test, or else the count of failed tests."""
    for line in lines:
        if _TEST_VERDICT.match(line):
            return line
    for line in lines[-20:]:
        if _FAILURE_COUNT.search(line) and _ABOUT_TESTS.search(line):
            return line
    return None


def split_output(output: str) -> list[str]:
    """Split an output into stripped, clipped lines, keeping only the ends of a long output."""
    lines = output.split("\n")
    if len(lines) > 2 * MAX_LINES:
        lines = lines[:MAX_LINES] + lines[-MAX_LINES:]
    return [line.strip()[:MAX_LINE] for line in lines if line]


def is_banner(line: str) -> bool:
    """Tell whether a line of output is only framing, which never says what went wrong."""
    return _BANNER.match(line.strip()[:MAX_LINE]) is not None


def is_complaint(line: str) -> bool:
    """Tell whether a line reads like an error message."""
    return bool(_LABELLED.search(line) or find_cause_in(line) or _COMPLAINT.search(line))


def is_exception(line: str) -> bool:
    """Tell whether a line starts with the name of an exception, such as `KeyError:`."""
    return _EXCEPTION.match(line) is not None


def is_about_code(summary: str) -> bool:
    """Tell whether a summary is a compiler's or a linter's message about a source file."""
    return bool(_LOCATED.match(summary) or _COMPILER.search(summary))


def find_cause_in(line: str) -> Cause | None:
    """Return the cause that a line's words point to, such as `NOT_FOUND` for "no such file"."""
    line = line.lower()
    for cause, pattern in _SYMPTOMS:
        if pattern.search(line):
            return cause
    return None


def _find_summary_line(lines: list[str]) -> str | None:
    """Find the line that best says what went wrong.

    A traceback ends with its cause, while compilers and other tools begin with theirs.
    """
    for line in reversed(lines):
        if is_exception(line) and not line.startswith("Error"):
            return line.removeprefix("E ").strip()
    for line in lines:
        if _LABELLED.search(line):
            return line
    for shows_error in (find_cause_in, _LOCATED.match, _COMPLAINT.search):
        for index, line in enumerate(lines):
            if shows_error(line):
                return _find_message_start(lines, index)
    return None


def _find_message_start(lines: list[str], index: int) -> str:
    """Return the first line of the message that `lines[index]` belongs to.

    Where every line of a message has the same label, the first gives the error and the rest advise.
    """
    label = _REPEATED_LABEL.match(lines[index])
    if label:
        while index > 0 and lines[index - 1].startswith(label[0]):
            index -= 1
    return lines[index]
