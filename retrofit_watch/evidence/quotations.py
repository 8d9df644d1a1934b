"""A failed call that quotes the skill where it has no step: prose, a URL or a code sample."""

from __future__ import annotations

import re
from collections.abc import Iterator

from retrofit_watch.evidence.attempts import Attempt, Complaint
from retrofit_watch.evidence.playbook import Match, Playbook
from retrofit_watch.skills import steps
from retrofit_watch.skills.steps import Step
from retrofit_watch.system.jsonl import text
from retrofit_watch.transcript.failures import Cause

MAX_LINES = 200  # of a script that the agent wrote

# These say that a name is wrong. Other errors may be the data's, or the agent's own code's.
_OF_A_NAME = re.compile(
    r"(?:Import|ModuleNotFound|Attribute)Error|unexpected keyword argument"
    r"|Cannot find (?:module|package)|is not a (?:function|constructor)|does not provide an export"
)
_NAMED = re.compile(r"""['"]([\w./@-]{2,100})['"]|(\w{2,100}) is not a\b""")


def find(playbook: Playbook, attempt: Attempt, complaint: Complaint) -> Match | None:
    for quoted in _quotable(attempt, complaint):
        whole = re.compile(rf"(?<![\w/.-]){re.escape(quoted)}(?![\w/-]|\.\w)")
        for page in (each for each in playbook.pages if quoted in each.text):
            lines = page.text.split("\n")
            for index, line in enumerate(lines):
                if quoted in line and whole.search(line) and _is_advised(quoted, line):
                    context = "\n".join(lines[max(0, index - 1) : index + 3])
                    return Match(page, Step(index + 1, [line.strip()], context=context))
    return None


def _quotable(attempt: Attempt, complaint: Complaint) -> Iterator[str]:
    """The parts of the call that the complaint is about."""
    call = attempt.call
    if complaint.cause is Cause.NOT_FOUND and (url := text(call.input, "url")):
        yield url[: steps.MAX_LINE]
    if complaint.cause is Cause.NOT_FOUND and complaint.summary.endswith(f": {call.tool}"):
        yield call.tool[: steps.MAX_LINE]  # "No such tool available"
    if complaint.cause in (Cause.USAGE, Cause.NOT_FOUND):
        for each in attempt.suspected:
            if len(each.words) > 2 and any(map(complaint.mentions, each.words)):
                yield " ".join(each.words)[: steps.MAX_LINE]
    if named := _OF_A_NAME.search(complaint.summary) and _NAMED.findall(complaint.summary):
        # "cannot import name 'a' from 'b'" and "'b' has no attribute 'a'" are both about `a`.
        name = "".join(named[0 if "import name" in complaint.summary else -1])
        for line in map(str.strip, call.command.split("\n")[:MAX_LINES]):
            if name in line and len(name) < len(line) < steps.MAX_LINE:
                yield line


def _is_advised(quoted: str, line: str) -> bool:
    return line.strip() == quoted or quoted in steps.advice_in(line)
