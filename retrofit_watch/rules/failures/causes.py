"""Why a call failed, and the one line that says so."""

from __future__ import annotations

import itertools
import re

from retrofit_watch.runs.card import NO_MESSAGE
from retrofit_watch.transcript.failures import Cause, FailedResult

MAX_LINE = 400
MAX_LINES = 2000  # from each end of an output

_TEST_VERDICT = re.compile(
    r"FAILED \S+::|--- FAIL: |FAIL:? +\S|test \S+ \.\.\. FAILED|not ok \d|● \S.* › |\(fail\) "
    r"|(?:FAIL|ERROR): test|\d+\) \S.* (?:FAILED|›)|rspec \./"
)
# The last lines of most test runners: "12 tests, 1 failure", or "Failed: 1, Passed: 10".
_FAILURE_COUNT = re.compile(r"\b[1-9]\d* fail(?:ed|ures?|ing)?\b(?!:)|\bFail(?:ures|ed): +[1-9]")
_OF_TESTS = re.compile(r"\b(?:[Tt]ests?|examples?|specs?|Passed)\b|^\d+ fail(?:ing)?$")
_BANNER = re.compile(
    r"[=_*#~-]{3}|==> |\W*$|Traceback |usage:|(?:npm )?(?:warn(?:ing)?|notice)\b|note:|hint:"
    r"|\d+ (?:passed|failed)|npm (?:error|ERR!)(?: (?:code|errno|syscall|path|A complete) |$)"
    r"|(?:g?make(?:\[\d+\])?: \*\*\* \[)|error: (?:could not compile|aborting due)|exit status \d"
    r"|at \S+ \(|raise |throw |Shell cwd was reset|\.\.\. \[\d+ \w+ truncated\]|\[…\]"
    r"|(?:for help|for more information|try '|run '|see ')",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"(?:E +)?[\w.]{0,100}(?:Error|Exception)\b(?::|$| \[)")
_LABELLED = re.compile(
    r"(?i:\b(?:error|erro|fatal|panic|failed)(?:\[\w+\]| [A-Z]+\d+)?[:!])"
    r"|^\W{0,3}(?:ERROR|FATAL)\b|^[✗✘✖❌] "
)
_EVERY_LINE = re.compile(r"(?:\w+ )?(?i:error|err!) ")
_LOCATED = re.compile(r"[^\s:(]{1,200}\.\w{1,5}(?::\d+(?::\d+)?|\(\d+,\d+\)):? ")
_COMPILER = re.compile(r"error(?:\[E\d+\]| (?:TS|CS)\d+):")
_COMPLAINT = re.compile(
    r"\b(?:errors?|cannot|can't|could not|couldn't|unable to|failed|invalid|missing|must"
    r"|unexpected|unknown|illegal|rejected|refus(?:ed|ing)|forbidden|ignored|conflict|deprecated"
    r"|requires|(?:un|not )supported|not allowed|already exists|unbound variable"
    r"|falh(?:a|ou)|inválid[oa]|não foi possível)\b",
    re.IGNORECASE,
)
# What a program's own words say of the cause; the first that fits.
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
    every = lines_of(failure.output)
    if verdict := failed_tests(every):
        return Cause.TEST_FAILURE, verdict
    lines = [line for line in every if not is_banner(line)]
    if summary := _telling_line(lines):
        by_status = {126: Cause.PERMISSION_DENIED, 127: Cause.NOT_FOUND}.get(failure.status or 0)
        return symptom_in(summary) or by_status or fallback, summary
    if usage := next((line for line in every if line.lower().startswith("usage:")), None):
        return Cause.USAGE, usage
    if lines and failure.status is None:
        return fallback, lines[0]
    if lines and any(map(str.isalpha, lines[-1])):
        return fallback, lines[-1]
    ending = "failed" if failure.status is None else f"exited with {failure.status}"
    return fallback, f"{subject} {ending}, {NO_MESSAGE}"


def failed_tests(lines: list[str]) -> str | None:
    """The first test that failed, or else the runner's count of them."""
    counts = (e for e in lines[-20:] if _FAILURE_COUNT.search(e) and _OF_TESTS.search(e))
    return next(filter(_TEST_VERDICT.match, lines), None) or next(counts, None)


def lines_of(output: str) -> list[str]:
    lines = output.split("\n")
    if len(lines) > 2 * MAX_LINES:
        lines = lines[:MAX_LINES] + lines[-MAX_LINES:]
    return [line.strip()[:MAX_LINE] for line in lines if line]


def is_banner(line: str) -> bool:
    """Whether a line of output is framing, which never says what went wrong."""
    return _BANNER.match(line.strip()[:MAX_LINE]) is not None


def is_complaint(line: str) -> bool:
    return bool(_LABELLED.search(line) or symptom_in(line) or _COMPLAINT.search(line))


def is_exception(line: str) -> bool:
    return _EXCEPTION.match(line) is not None


def is_about_code(summary: str) -> bool:
    """Whether a compiler or a linter says this of a source file."""
    return bool(_LOCATED.match(summary) or _COMPILER.search(summary))


def symptom_in(line: str) -> Cause | None:
    line = line.lower()
    return next((cause for cause, words in _SYMPTOMS if words.search(line)), None)


def _telling_line(lines: list[str]) -> str | None:
    """A traceback ends with its cause; compilers and tools begin with theirs."""
    for line in reversed(lines):
        if is_exception(line) and not line.startswith("Error"):
            return line.removeprefix("E ").strip()
    for tells in (_LABELLED.search, symptom_in, _LOCATED.match, _COMPLAINT.search):
        for index, line in enumerate(lines):
            if tells(line):
                return line if tells is _LABELLED.search else _opening(lines[: index + 1])
    return None


def _opening(lines: list[str]) -> str:
    """Where each line of a message has the same label, the first says it and the rest advise."""
    label = _EVERY_LINE.match(lines[-1])
    own = itertools.takewhile(lambda line: label and line.startswith(label[0]), reversed(lines))
    return [lines[-1], *own][-1]
